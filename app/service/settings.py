"""The server's settings. Each is a flag of `wordvane serve` and a WORDVANE_* variable."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wordvane.app.api.limits import Limits

PREFIX = "WORDVANE_"


class RouterSettings(Limits, frozen=True, allow_inf_nan=False):
    """The keywords of `create_router`."""

    max_in_flight: int = Field(256, ge=1, description="Waiting requests of one kind in a worker; more get 429.")
    max_buffered_bytes: int = Field(
        128 << 20, ge=1, description="Large bodies and replies that a worker holds at once; more get 429."
    )
    threads: int | None = Field(
        None, ge=1, le=1024, description="Search threads a worker. [default: its share of the CPUs]"
    )
    reload_seconds: float = Field(2, ge=0, description="How often to look for a newly published model; 0 for never.")


class ProcessSettings(BaseModel, frozen=True):
    """What only a whole server has."""

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on; 0 picks a free one.")
    workers: int = Field(1, ge=1, le=1024, description="Processes. They share each model's memory.")
    api_key: SecretStr | None = Field(None, min_length=1, description="Require this Bearer key on /v1.")
    cors_origins: Annotated[list[str], NoDecode] = Field([], description="Let pages from this origin call the API.")
    root_path: str = Field(
        "",
        pattern=r"^(/[A-Za-z0-9_.~%:@-]+)*/?$",
        description="The prefix that a proxy strips from each path, such as /words.",
    )
    max_connections: int = Field(2048, ge=1, description="Open connections in a worker.")
    client_timeout_seconds: float = Field(20, gt=0, description="How long a client may stall in sending or reading.")
    keep_alive_seconds: int = Field(75, ge=1, description="How long a connection stays open between requests.")
    shutdown_seconds: int = Field(25, ge=0, description="How long requests in flight get after SIGTERM.")
    access_log: bool = Field(True, description="Log a line for each request.")

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, port: Any) -> Any:
        """Kubernetes sets WORDVANE_PORT=tcp://… in each pod that can see a Service named wordvane."""
        return cls.model_fields["port"].default if isinstance(port, str) and port.startswith("tcp://") else port

    @field_validator("api_key", mode="before")
    @classmethod
    def _strip(cls, key: Any) -> Any:
        """A key read from a file often ends in a newline, which no header can hold."""
        return key.strip() if isinstance(key, str) else key

    @property
    def key_notice(self) -> str:
        """Whether a key is on. An empty variable counts as none, which must not pass unnoticed."""
        return "Requests need the API key." if self.api_key else "No API key is set, so anyone who connects can query."


class ServerSettings(RouterSettings, ProcessSettings, BaseSettings):
    """A list is given in a variable with commas between its items, or as a JSON array."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    models: Annotated[list[Path], NoDecode] = []

    @field_validator("models", "cors_origins", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return (
            json.loads(value) if value.startswith("[") else [item.strip() for item in value.split(",") if item.strip()]
        )

    def export(self) -> None:
        """Put the settings in the environment, for worker processes to read."""
        for name, value in self.model_dump(mode="json", exclude_none=True).items():
            os.environ[PREFIX + name.upper()] = json.dumps(value) if isinstance(value, list) else str(value)
        if self.api_key:
            os.environ[PREFIX + "API_KEY"] = self.api_key.get_secret_value()
