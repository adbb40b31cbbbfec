from django.urls import path

from research.studies import views as studies
from research.watches import views as watches

urlpatterns = [
    path("studies/<uuid:id>/", studies.study),
    path("studies/<uuid:id>/card/", studies.card),
    path("studies/<uuid:id>/steps/<int:number>/", studies.step),
    path("watches/", watches.watch_list, name="watches"),
    path("watches/<uuid:id>/", watches.watch),
    path("replies/<uuid:id>/watch/", watches.new_watch),
]
