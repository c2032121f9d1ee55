-- For wrk: send the requests of a file in turn. A line is a path, or a path, a tab and a JSON body.
local requests, next_request = {}, 0

function init(arguments)
  for line in io.lines(arguments[1]) do
    local path, body = line:match("([^\t]+)\t(.+)")
    requests[#requests + 1] = body and wrk.format("POST", path, { ["Content-Type"] = "application/json" }, body)
      or wrk.format("GET", line)
  end
end

function request()
  next_request = next_request % #requests + 1
  return requests[next_request]
end

function done(summary, latency)
  local failed = summary.errors.status + summary.errors.connect + summary.errors.read + summary.errors.write
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, failed)
end
