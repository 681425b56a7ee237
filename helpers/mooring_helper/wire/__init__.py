"""The helper's end of the link: frames, requests and byte streams."""
