"""The API paths that hold no data and so need no token."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe


@csrf_exempt
@require_safe
def api_schema(request: HttpRequest) -> HttpResponse:
    from config.openapi import document

    # Always JSON, which a client that expects YAML can read too.
    return JsonResponse(document())


@csrf_exempt
@require_safe
def api_reference(request: HttpRequest) -> HttpResponse:
    return render(request, "config/swagger_ui.html")


@csrf_exempt
def unknown_api_path(request: HttpRequest) -> HttpResponse:
    hint = "" if request.path.endswith("/") else " It may lack its final slash."
    return JsonResponse({"detail": f"There is no such path.{hint} /api/v1/docs/ lists them."}, status=404)
