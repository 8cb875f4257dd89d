-- SPDX-License-Identifier: GPL-2.0-or-later
-- For Slurm's job_submit/lua, placed after our plugin: writes down each description that passes.

local fields = [[account bitflags cores_per_socket cpus_per_task cpus_per_tres exc_nodes features
    max_nodes mem_per_tres min_cpus min_mem_per_cpu min_mem_per_node min_nodes ntasks_per_core
    ntasks_per_gpu ntasks_per_node ntasks_per_socket num_tasks partition pn_min_cpus qos req_nodes
    shared sockets_per_node threads_per_core tres_per_job tres_per_node tres_per_socket
    tres_per_task]]

function slurm_job_submit(job)
    local file = assert(io.open(job.work_dir .. "/seen", "a"))
    for name in fields:gmatch("%S+") do
        local value = job[name]
        if type(value) == "number" then value = string.format("%.0f", value) end
        if value then file:write(name, "=", value, " ") end
    end
    file:write("\n")
    file:close()
    return slurm.SUCCESS
end

function slurm_job_modify()
    return slurm.SUCCESS
end
