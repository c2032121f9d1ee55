"""Tests of the server and the router."""
