"""How a served model is reached and asked. The flags of the judge, the teacher and every other role come from here."""

from dataclasses import MISSING, dataclass
from typing import Any

from ...core.settings import REQUIRED, like, setting


@dataclass(eq=False, repr=False)
class Server:
    base_url: str = setting(REQUIRED, "An OpenAI-compatible server, such as http://localhost:8001/v1.")
    model: str | None = setting(None, "The model's name on its server. The default is the server's only model.")
    api_key_env: str | None = setting(None, "The name of the environment variable that holds the server's key.")
    concurrency: int = setting(32, "The most requests in flight, for each rank and server.", at_least=1)
    timeout: float = setting(60.0, "Seconds for one attempt at one request.", above=0)
    deadline: float = setting(300.0, "Seconds for a whole batch. What is unanswered by then has failed.", above=0)
    retries: int = setting(
        3, "Further attempts after a timeout, a lost connection or status 408, 409, 429 or 5xx.", at_least=0
    )
    wait: float = setting(
        0.0, "Seconds to wait for a server that is down or loading, before asking again what failed.", at_least=0
    )
    max_tokens: int = setting(1024, "A reply's budget, any reasoning included.", at_least=1)
    temperature: float = setting(0.0, "The sampling temperature. It is left out if the server refuses it.", at_least=0)
    extra_body: Any = setting(None, "A JSON object that is added to each request.", is_json=True)


def server_setting(name: str, default: Any = MISSING) -> Any:
    """The field `ROLE_name` of a role's settings."""
    return like(Server, name, default)
