"""The Arrow type of the column `words`."""

import pyarrow as pa

READING = pa.struct([("native", pa.string()), ("probability", pa.float64())])
WORD = pa.struct(
    [
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("native", pa.string()),
        ("lang", pa.string()),
        ("kept", pa.bool_()),
        ("probability", pa.float64()),
        ("alternatives", pa.list_(READING)),
    ]
)
WORDS = pa.list_(WORD)
