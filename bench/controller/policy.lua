-- SPDX-License-Identifier: GPL-2.0-or-later
-- policy.conf as a site would write it for Slurm's job_submit/lua: short, with the shape of its
-- nodes written in, and for the usual ways to ask for GPUs alone.

local GPUS_ON_SOCKET, CPUS_ON_SOCKET = 2, 8
local partitions = {
    gpu = {cpus = 4, by_type = {t4 = 2, v100 = 3}, most = 8, required = true, socket = true},
    debug = {cpus = 1, most = 2},
    long = {cpus = 2, required = true},
    viz = {most = 4},
}

local function refuse(text, ...)
    slurm.log_user(text, ...)
    return slurm.ERROR
end

function slurm_job_submit(job)
    local rules = partitions[job.partition or "gpu"] or {}
    local per_node = job.tres_per_node
    local asked = per_node or job.tres_per_job
    local kind, gpus = (asked or ""):match("gpu:?(.-):(%d+)$")
    if not gpus then
        return rules.required and refuse("this partition is for GPU jobs") or slurm.SUCCESS
    end
    gpus = tonumber(gpus)

    local set = {}
    if job.max_nodes == slurm.NO_VAL and gpus <= 2 * GPUS_ON_SOCKET then
        job.min_nodes, job.max_nodes = 1, 1
        set[#set + 1] = "-N1"
    end

    local tasks = job.num_tasks ~= slurm.NO_VAL and job.num_tasks or 1
    local cpus = tasks * (job.cpus_per_task ~= slurm.NO_VAL16 and job.cpus_per_task or 1)
    local share = rules.by_type and rules.by_type[kind] or rules.cpus
    if share and job.cpus_per_task == slurm.NO_VAL16 and not job.cpus_per_tres then
        cpus = share * gpus
        job.cpus_per_task = math.ceil(cpus / tasks)
        set[#set + 1] = "-c" .. job.cpus_per_task
    end
    if rules.most and cpus > rules.most * gpus then
        return refuse("at most %d CPUs for each GPU", rules.most)
    end

    if rules.socket and gpus <= GPUS_ON_SOCKET and cpus <= CPUS_ON_SOCKET then
        if not per_node then
            job.tres_per_node = asked
            set[#set + 1] = "--gpus-per-node=" .. gpus
        end
        job.tres_per_socket, job.sockets_per_node = asked, 1
        job.cpus_per_tres = asked:gsub("%d+$", math.floor(cpus / gpus))
        set[#set + 1] = "--gpus-per-socket=" .. gpus
        set[#set + 1] = "--sockets-per-node=1"
    end
    if set[1] then slurm.log_user("set %s", table.concat(set, " ")) end
    return slurm.SUCCESS
end

function slurm_job_modify()
    return slurm.SUCCESS
end
