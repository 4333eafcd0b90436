"""The shapes of requests and answers, which also make up the OpenAPI document."""
