"""Other tools' vector files. Each format has a module that holds its reader beside its writer."""

from wordvane.formats.arrays import from_arrays
from wordvane.formats.exporting import Format, export_vectors, left_out
from wordvane.formats.importing import import_vectors

__all__ = ["Format", "export_vectors", "from_arrays", "import_vectors", "left_out"]
