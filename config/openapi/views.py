"""The schema, its page, and the answer to any other path. They hold no data, so they need no token."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe


@csrf_exempt
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    from config.openapi.schema import document

    # Always JSON, which a client that expects YAML can read too.
    return JsonResponse(document())


@csrf_exempt
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    from config.openapi.reference import outline
    from config.openapi.schema import document

    return render(request, "config/api_reference.html", outline(document()))


@csrf_exempt
def unknown(request: HttpRequest) -> HttpResponse:
    hint = "" if request.path.endswith("/") else " It may lack its final slash."
    return JsonResponse({"detail": f"There is no such path.{hint} /api/v1/docs/ lists them."}, status=404)
