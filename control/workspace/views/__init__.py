"""One module for each page. They read; only `changes` writes."""
