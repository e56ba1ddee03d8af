"""What every HTTP front end shares: tokens, errors, paging, streams and the running server."""
