-- university.conf calls this for jobs with three V100s on a node. Their limit of 44 CPUs is not a
-- whole number for each GPU: the cap there stops 46 and more, and this stops 45.

local MOST_CPUS = 44

function gpu_locality(job, shapes, settings)
  local tasks = job.request.ntasks_per_node or math.ceil((job.tasks or 1) / job.min_nodes)
  local cpus = tasks * (job.request.cpus_per_task or 1)

  if job.cpus_per_gpu then
    cpus = job.cpus_per_gpu * job.gpus_on_node
  end
  if settings.MaxCpusPerGpu and cpus > MOST_CPUS then
    return {Refuse = ("three V100s come with at most %d CPUs, not %d"):format(MOST_CPUS, cpus)}
  end
end
