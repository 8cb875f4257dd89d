-- SPDX-License-Identifier: GPL-2.0-or-later
-- A job named MaxCpusPerGpu=7 gets that cap.

function gpu_locality(job)
    local key, value = (job.name or ""):match("^(Max%a+)=(%d+)$")
    return key and {[key] = tonumber(value)}
end
