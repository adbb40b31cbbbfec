"""Prometheus metrics. No label holds user input or identifies an organization."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter("citewell_requests", "Requests, by route and status.", ["route", "status"])
REQUEST_SECONDS = Histogram(
    "citewell_request_seconds",
    "Time until a view has answered, without streams and calls to other services.",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
REPLIES = Counter("citewell_replies", "Replies, by how they ended.", ["status"])
REPLY_SECONDS = Histogram(
    "citewell_reply_seconds", "Time from a message to its finished reply.", buckets=(1, 2, 5, 10, 20, 60, 180)
)
RUNNING = Gauge("citewell_running_replies", "Replies that are being written.", multiprocess_mode="livesum")
SEARCHES = Counter("citewell_searches", "Searches sent to a provider, by outcome.", ["provider", "outcome"])
