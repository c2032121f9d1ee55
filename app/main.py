"""The service as an ASGI application, configured by WORDVANE_* variables: `uvicorn app.main:app`."""

from app.service.application import create_app
from app.service.settings import ServerSettings

app = create_app(ServerSettings.parse())
