from django.urls import path

from projects import file_views, folder_views, move_views, views

urlpatterns = [
    path("projects/", views.projects, name="projects"),
    path("projects/<uuid:id>/settings/", views.project_settings, name="project_settings"),
    path("projects/<uuid:id>/leave/", views.leave, name="leave_project"),
    path("projects/<uuid:id>/files/", folder_views.folder, name="files"),
    path("projects/<uuid:id>/upload/", folder_views.upload, name="upload"),
    path("projects/<uuid:id>/new-file/", file_views.edit, name="new_file"),
    path("projects/<uuid:id>/file/<path:path>", file_views.file, name="file"),
    path("projects/<uuid:id>/edit/<path:path>", file_views.edit, name="edit_file"),
    path("projects/<uuid:id>/history/<path:path>", file_views.history, name="file_history"),
    path("projects/<uuid:id>/change/<path:path>", file_views.change, name="change_file"),
    path("projects/<uuid:id>/move/<path:path>", move_views.move, name="move_file"),
    path("files/<uuid:id>/", file_views.permalink, name="file_permalink"),
]
