-- university.conf calls this for jobs with three V100s on a node. Their limit of 44 CPUs is not a
-- whole number for each GPU: the cap there stops 46 and more, and this stops 45.

function gpu_locality(job, shapes, settings)
  if settings.MaxCpusPerGpu and job.cpus_on_node > 44 then
    return {Refuse = ("three V100s come with at most 44 CPUs, not %d"):format(job.cpus_on_node)}
  end
end
