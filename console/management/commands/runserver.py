from console.management.commands import serve


class Command(serve.Command):
    help = "The same as `serve`. Django's own development server cannot stream replies."
