"""Every row of a result as a file, and a conversation as Markdown."""

from fastapi import APIRouter

router = APIRouter(prefix="/api/sessions/{id}", tags=["results"])
