#!/usr/bin/env python3
"""Submit a job to benchd, stream its results, and query the history of each.

Generate the stubs first; docs/reference/api.md has the command. Then, for example:

    run_benchmark.py unix:/run/benchd/benchd.sock nbody n=4096,16384
"""

import argparse
import sys
import uuid
from collections.abc import Iterable, Iterator

import grpc

import benchd.v1.service_pb2_grpc as service_grpc
from benchd.v1 import job_pb2, result_pb2, service_pb2


def submit(
    benchd: service_grpc.BenchServiceStub, workload: str, params: list[str]
) -> list[job_pb2.Job]:
    values = {
        name: job_pb2.ParameterValues(values=listed.split(","))
        for name, _, listed in (param.partition("=") for param in params)
    }
    # Sending a request with the same id again would give the same jobs, not new ones.
    request = service_pb2.SubmitJobsRequest(
        request_id=uuid.uuid4().hex, spec=job_pb2.JobSpec(workload=workload, params=values)
    )
    reply: service_pb2.SubmitJobsResponse = benchd.SubmitJobs(request)
    return list(reply.jobs)


def watch(
    benchd: service_grpc.BenchServiceStub, jobs: list[job_pb2.Job]
) -> Iterable[job_pb2.JobEvent]:
    watched = [service_pb2.WatchedJob(job_id=job.id) for job in jobs]
    events: Iterable[job_pb2.JobEvent] = benchd.WatchJobs(
        service_pb2.WatchJobsRequest(jobs=watched)
    )
    return events


def history(benchd: service_grpc.BenchServiceStub, series_key: str) -> Iterator[result_pb2.Result]:
    wanted = service_pb2.ResultFilter(series_key=series_key, status=result_pb2.RESULT_STATUS_OK)
    request = service_pb2.QueryResultsRequest(filter=wanted)
    while True:
        page: service_pb2.QueryResultsResponse = benchd.QueryResults(request)
        yield from page.results
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def report(benchd: service_grpc.BenchServiceStub, result: result_pb2.Result) -> None:
    case = f"{result.workload} case {result.case_index} on {result.device.name}"
    if result.status != result_pb2.RESULT_STATUS_OK:
        print(f"{case}: {result.error}")
        return
    rates = [run.headline.value for run in history(benchd, result.series_key)]
    print(
        f"{case}: {result.headline.value:.4g} {result.headline.unit};"
        f" runs so far: {len(rates)}, from {min(rates):.4g} to {max(rates):.4g}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description="Run a workload through benchd's gRPC API.")
    parser.add_argument("server", help="unix:PATH, or HOST:PORT under --no-auth")
    parser.add_argument("workload")
    parser.add_argument("params", nargs="*", metavar="NAME=VALUE[,VALUE...]")
    arguments = parser.parse_args()

    states = {}
    with grpc.insecure_channel(arguments.server, [("grpc.enable_http_proxy", 0)]) as channel:
        benchd = service_grpc.BenchServiceStub(channel)
        try:
            for event in watch(benchd, submit(benchd, arguments.workload, arguments.params)):
                if event.HasField("result"):
                    report(benchd, event.result)
                elif event.HasField("job"):
                    states[event.job_id] = event.job.state
        except grpc.RpcError as error:
            print(error.details(), file=sys.stderr)
            return 2
    return 0 if all(state == job_pb2.JOB_STATE_SUCCEEDED for state in states.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
