"""Files of rows: plain text, JSONL, CSV, TSV, Parquet and xlsx."""
