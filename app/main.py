"""The service as an ASGI application, configured by WORDVANE_* variables: `uvicorn wordvane.app.main:app`."""

from wordvane.app.service.application import create_app
from wordvane.app.service.settings import ServerSettings
from wordvane.errors import validated

app = create_app(validated(ServerSettings))
