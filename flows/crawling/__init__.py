"""Crawling into the store: the config file, the crawl's state, the pipeline and its schedule."""
