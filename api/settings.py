"""Settings, from the environment or `.env`. docs/settings.md describes each one."""

import re
import tempfile
from pathlib import Path
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AliasChoices,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from .errors import InvalidRequest, reason_of

MB = 1024 * 1024
DATABASE_PREFIX = "TANONG_DATABASE_"
SOURCE_NAME_RULE = "a database's name has up to 40 letters, digits and underscores, and is not `files`"

# A function there has 2 GB of memory, 500 MB of disk and 300 seconds.
_VERCEL_DEFAULTS = {
    "max_upload_mb": 100,
    "worker_memory_mb": 1024,
    "max_workers": 4,
    "cache_mb": 200,
    "spill_mb": 50,
    "turn_seconds": 280,
    "ingest_seconds": 240,
}


def _named(*variables: str) -> Any:
    """A setting that goes by another product's variable names, without our prefix."""
    return Field(None, validation_alias=AliasChoices(*variables))


def is_source_name(name: str) -> bool:
    return bool(re.fullmatch("[a-z0-9_]{1,40}", name)) and name != "files"


def _user_data_dir() -> Path:
    from platformdirs import user_data_path

    return user_data_path("tanong", appauthor=False)


class Settings(BaseSettings):
    """Every setting. A field is its variable's name in lower case, without `TANONG_`."""

    model_config = SettingsConfigDict(
        env_prefix="TANONG_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        validate_by_name=True,
        hide_input_in_errors=True,
    )

    gemini_api_key: SecretStr | None = _named("GEMINI_API_KEY", "GOOGLE_API_KEY")
    gemini_base_url: str | None = _named("GOOGLE_GEMINI_BASE_URL")
    use_vertex: bool | None = _named("GOOGLE_GENAI_USE_ENTERPRISE", "GOOGLE_GENAI_USE_VERTEXAI")
    vertex_project: str | None = _named("GOOGLE_CLOUD_PROJECT")
    vertex_location: str | None = _named("GOOGLE_CLOUD_LOCATION")
    openai_api_key: SecretStr | None = _named("OPENAI_API_KEY")
    openai_base_url: str | None = _named("OPENAI_BASE_URL")
    anthropic_api_key: SecretStr | None = _named("ANTHROPIC_API_KEY")
    anthropic_base_url: str | None = _named("ANTHROPIC_BASE_URL")
    ollama_api_key: SecretStr | None = _named("OLLAMA_API_KEY")
    ollama_base_url: str | None = _named("OLLAMA_BASE_URL")
    model: str = "gemini-4-hydrogen"
    context_tokens: int | None = Field(None, ge=2048)
    model_sees: Literal["values", "schema"] = "values"
    thinking: Literal["auto", "minimal", "low", "medium", "high", "xhigh"] = "low"
    language: Literal["auto", "en", "tl"] = "auto"
    timezone: str | None = None

    data_dir: Path | None = None
    shared: str = ""
    databases: dict[str, SecretStr] = {}
    """Each URL by its source's name, from the variables `TANONG_DATABASE_NAME`."""
    redis_url: SecretStr | None = _named("REDIS_URL", "KV_URL")
    files_url: str | None = None
    aws_access_key_id: SecretStr | None = _named("AWS_ACCESS_KEY_ID")
    aws_secret_access_key: SecretStr | None = _named("AWS_SECRET_ACCESS_KEY")
    aws_session_token: SecretStr | None = _named("AWS_SESSION_TOKEN")
    aws_region: str | None = _named("AWS_REGION", "AWS_DEFAULT_REGION")
    aws_endpoint_url: str | None = _named("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
    on_vercel: bool | None = _named("VERCEL")

    tokens: SecretStr | None = None
    public: bool = False
    cors_origins: str = ""

    max_upload_mb: PositiveFloat = 1024
    max_columns: PositiveInt = 2000
    max_json_depth: PositiveInt = 64
    max_tables: PositiveInt = 200
    ingest_seconds: PositiveFloat = 600
    max_question_chars: PositiveInt = 20_000
    max_body_mb: PositiveFloat = 5
    query_seconds: PositiveFloat = 30
    export_seconds: PositiveFloat = 240
    worker_memory_mb: int = Field(2048, ge=512)
    spill_mb: PositiveFloat = 4096
    max_workers: PositiveInt = 12
    max_connections: PositiveInt = 4
    catalog_seconds: PositiveFloat = 60
    idle_seconds: PositiveFloat = 600
    cache_mb: PositiveFloat = 4096
    inline_rows: PositiveInt = 100
    inline_kb: PositiveInt = 50
    page_rows: PositiveInt = 10_000
    page_kb: PositiveInt = 2000
    model_rows: PositiveInt = 50
    model_kb: PositiveInt = 16
    max_rounds: int = Field(8, ge=2)
    silence_seconds: PositiveFloat = 90
    turn_seconds: PositiveFloat = 600
    turns_per_minute: PositiveInt = 30
    address_turns_per_minute: PositiveInt | None = None
    address_upload_mb_per_day: PositiveFloat = 500
    visitor_turns_per_day: PositiveInt = 100
    visitor_storage_mb: PositiveFloat = 100
    site_turns_per_day: PositiveInt = 1000
    visitor_idle_days: PositiveFloat = 7

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: Any,
        dotenv_settings: Any,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[Any, ...]:
        prefix, variables = DATABASE_PREFIX.lower(), {**dotenv_settings.env_vars, **env_settings.env_vars}
        urls = {name.removeprefix(prefix): url for name, url in variables.items() if name.startswith(prefix)}

        def databases() -> dict[str, Any]:
            return {"databases": {name: url for name, url in urls.items() if url}} if urls else {}

        return init_settings, env_settings, dotenv_settings, databases

    @field_validator("databases")
    @classmethod
    def _source_names(cls, urls: dict[str, SecretStr]) -> dict[str, SecretStr]:
        if not all(is_source_name(name.lower()) for name in urls):
            raise ValueError(SOURCE_NAME_RULE)
        return {name.lower(): url for name, url in urls.items()}

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("use a name such as Asia/Manila") from None

    @field_validator("model")
    @classmethod
    def _provider_and_name(cls, model: str) -> str:
        prefix, colon, name = (part.strip() for part in model.partition(":"))
        if colon and not (prefix and name):
            raise ValueError("use provider:name, such as ollama:qwen3, or a bare name for Gemini")
        if not colon or prefix.lower() in ("gemini", "google"):
            return name or prefix
        return f"{prefix.lower()}:{name}"

    @model_validator(mode="after")
    def _fit_vercel(self) -> Self:
        if self.on_vercel:
            for name in _VERCEL_DEFAULTS.keys() - self.model_fields_set:
                setattr(self, name, _VERCEL_DEFAULTS[name])
        return self

    @property
    def home(self) -> Path:
        """The folder of the default stores, and of this instance's cache."""
        if self.data_dir:
            return self.data_dir.expanduser().absolute()
        return Path(tempfile.gettempdir(), "tanong") if self.on_vercel else _user_data_dir()


def variable_of(field: str) -> str:
    """The environment variable behind a field of `Settings`."""
    if field == "databases":
        return f"{DATABASE_PREFIX}NAME"
    alias = Settings.model_fields[field].validation_alias
    return str(alias.choices[0]) if isinstance(alias, AliasChoices) else f"TANONG_{field.upper()}"


def load_settings() -> Settings:
    """Read the settings, and name the variable at fault if one is wrong."""
    try:
        return Settings()
    except UnicodeError:
        raise InvalidRequest(
            "The file .env is not UTF-8 text, so save it again with that encoding."
        ) from None
    except OSError as error:
        raise InvalidRequest(f"The file .env cannot be read: {reason_of(error)}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        name = variable_of(name) if name in Settings.model_fields else name
        reason = problem["msg"].removeprefix("Value error, ")
        raise InvalidRequest(f"{name} is not valid: {reason[0].lower()}{reason[1:]}.") from None
