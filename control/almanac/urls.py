from django.urls import path

from control.almanac.views import changes, home, lists

app_name = "almanac"
urlpatterns = [
    path("", home.home, name="home"),
    path("navigation", home.navigation),
    path("todos", lists.todos, name="todos"),
    path("board", lists.board),
    path("palette", lists.palette),
    path("do/<str:name>", changes.change),
]
