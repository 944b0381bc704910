"""The client for OpenAI-compatible servers, which every LLM judge shares."""
