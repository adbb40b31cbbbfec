"""The one exchange that every measured reply plays, and how long its parts take."""

from itertools import pairwise

MODEL = "fake-model"
QUESTION = "What is a task queue, and when do I need one?"
QUERY = "what is a task queue"
ANSWER = (
    "A task queue hands work from an application to separate worker processes, so that a slow job does "
    "not hold up a web request [1]. The application puts a message on the queue, and a broker keeps it "
    "until a worker is free to take it [1]. Workers can run on many machines, and more can be added when "
    "the queue grows long [1].\n\n"
    "You need one when a job is slow, may fail, or has to run at a set time. Common examples are sending "
    "mail, resizing images and building reports [2]. A job that fails can be tried again after a delay, "
    "so it should be safe to run twice [2]. A worker confirms each message once the job is finished, and "
    "the broker gives unconfirmed messages to another worker [2].\n\n"
    "A queue also has costs. There is one more service to run and to watch, results arrive later, and a "
    "fault is harder to trace across processes. For a small site with few jobs, a table of pending work "
    "and a scheduled command may be enough. Move to a queue when people start to wait for work that could "
    "be done later."
)
PASSAGES = [
    "A task queue hands work from an application to separate worker processes, so a slow job does not hold "
    "up a web request. The application puts a message on the queue and a broker keeps it until a worker is "
    "free to take it. Workers can run on many machines, and more can be added when the queue grows long.",
    "Common examples of background jobs are sending mail, resizing images and building reports. A job that "
    "fails can be tried again after a delay, so it should be safe to run twice. A worker confirms each "
    "message once the job is finished, and the broker gives unconfirmed messages to another worker.",
]
RESULTS = [
    {"url": f"https://site{n}.example/queues", "title": f"Task queues, part {n}", "text": PASSAGES[1 - n % 2]}
    for n in range(1, 6)
]
CITED = [result["url"] for result in RESULTS[:2]]
CHUNKS = [ANSWER[start:end] for start, end in pairwise(len(ANSWER) * n // 200 for n in range(201))]

SEARCH_SECONDS = 0.4
MODEL_SECONDS = 0.3
CHUNK_SECONDS = 0.02

# What a product that took no time at all would achieve.
IDEAL_FIRST = MODEL_SECONDS + SEARCH_SECONDS + MODEL_SECONDS
IDEAL_TOTAL = IDEAL_FIRST + CHUNK_SECONDS * (len(CHUNKS) - 1)
