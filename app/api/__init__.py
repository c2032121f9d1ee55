"""The queries, for HTTP and the command line alike. Each module has a group's requests, replies, limits and handlers.

Nothing here imports FastAPI: `service.router` makes a route of each endpoint.
"""

from wordvane.app.api import openai, search, similarity, vectors, vocabulary

ENDPOINTS = [*vectors.endpoints, *similarity.endpoints, *search.endpoints, *openai.endpoints, *vocabulary.endpoints]
