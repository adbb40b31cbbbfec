"""The REST API's OpenAPI schema and reference page. Only `views` is imported at start-up."""
