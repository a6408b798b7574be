from django.urls import path, re_path

from control.api.export import ExportView
from control.api.facade import ControlView
from control.api.telegram import TelegramView
from control.api.views import CommandView, NowhereView, ReadView, SchemaView
from ledger.wire.operations import READS
from ledger.wire.operations.declaration import API

urlpatterns = [
    path("control", ControlView.as_view()),
    path("telegram", TelegramView.as_view()),
    path("commands/<name>", CommandView.as_view()),
    *(
        path(route.replace("{", "<").replace("}", ">"), ReadView.as_view(read=read))
        for route, read in READS.items()
        if API in read.doors
    ),
    path("export", ExportView.as_view()),
    path("schema", SchemaView.as_view()),
    re_path("", NowhereView.as_view()),
]
