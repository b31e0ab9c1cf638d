"""Users' tables, as people save them. No row is dropped or misread in silence."""
