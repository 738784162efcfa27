"""In an expression table with a row for each gene, the headings of columns that are no samples."""

import re

from threshnet.formats.tables.words import is_summary_label, keyword

_GENES = (
    "(external|official|hgnc|hugo|mgi|ncbi|ensembl|entrez)?"
    "(gene|transcript|probe(set)?|feature|y?orf|ensembl|entrez|symbol)s?(stable)?(id|name|symbol)?"
    "|(hgnc|hugo|mgi)(id|symbol)|idref|trackingid"
)
_NAMES_GENES = re.compile(f"{_GENES}|node(s|name|id)?")
_ANNOTATION = re.compile(
    f"{_GENES}|(gene|transcript)?(id|name|(bio)?type|length|title|description)|identifier|"
    "chr|chrom|chromosome|strand|gweight|gorder"
)
_STATISTIC = re.compile(
    "basemean|aveexpr|logcpm|lfcse|fdr|padj|(log2?)?(fc|foldchange)|"
    "(adj|adjusted|detection)?[pq]val(ue)?"
)


def names_genes(heading: str) -> bool:
    """Whether a heading says that genes are listed below it."""
    return bool(_NAMES_GENES.fullmatch(keyword(heading)))


def is_annotation(heading: str) -> bool:
    """Whether a heading says that its column identifies or describes genes."""
    return bool(_ANNOTATION.fullmatch(keyword(heading)))


def annotations(headings: list[str]) -> list[bool]:
    """Tell which columns describe genes. Beside a chromosome, "start" and "end" are no samples."""
    words = list(map(keyword, headings))
    located = not {"chr", "chrom", "chromosome"}.isdisjoint(words)
    return [is_annotation(word) or (located and word in ("start", "end")) for word in words]


def refuse_statistics(headings: list[str]) -> None:
    """Raise at a column such as a fold change or a mean, which would shift every threshold."""
    for heading in headings:
        if _STATISTIC.fullmatch(keyword(heading)) or is_summary_label(heading):
            raise ValueError(
                f"{heading!r} seems to be a statistic, but would be taken for a sample. Remove "
                "every such column, or rename it if it is a sample."
            )
