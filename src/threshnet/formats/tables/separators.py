"""Finding what separates the cells of a text table, and taking off its quotes."""

import csv
import itertools
import re

from threshnet.formats.source import FilePath, located
from threshnet.formats.tables.signs import is_value

INTERNAL = "\0"
"""Joins cells that may contain any other separator. No text that is read has it."""

_SAMPLE = 100
_QUOTED = re.compile(r'"[^"]*"')
_WRAPPED = re.compile(r'"(?:[^"]|"")*+"')
_WORD = re.compile(rf"{_WRAPPED.pattern}(?!\S)|\S+")
_INNER_COMMA = re.compile(r"(?<!\S)([^\s,]*\d),(\d[^\s,]*)(?!\S)")  # 0,5 or Cln1,2
_TRAILING_COMMENT = re.compile(r"\s#\s.*")


def split_table(path: FilePath, lines: list[str], text: str) -> tuple[list[str], str]:
    """Return the lines without quotes, and their separator."""
    if INTERNAL in text:
        return lines, INTERNAL
    sample = _later_lines(lines)
    separator = _separator(sample)
    if separator == " " and "#" in text:
        lines = [_TRAILING_COMMENT.sub("", line) for line in lines]
    if '"' in text:
        return _unquoted(path, lines, separator), INTERNAL
    if separator == " ":
        return list(map(" ".join, map(str.split, lines))), separator
    if separator == "\t" and (" " in text or "\t\t" in text):
        return _realigned(lines, sample), separator
    return lines, separator


def split_sif(path: FilePath, lines: list[str], text: str) -> tuple[list[str], str]:
    """Do as `split_table` does, by Cytoscape's rule: if there is any tab, only tabs separate."""
    if any("\t" in line for line in lines):
        if '"' not in text:
            return list(map(str.strip, lines)), "\t"
        rows = (line.strip().split("\t") for line in lines)
    else:
        rows = (_WORD.findall(_TRAILING_COMMENT.sub("", line)) for line in lines)
        if not any(any(map(is_value, line.split()[1:2])) for line in lines):
            return split_table(path, lines, text)  # a spreadsheet may have saved it with commas
    return [INTERNAL.join(map(_unwrapped, row)) for row in rows], INTERNAL


def loose_cells(comment: str, separator: str) -> list[str]:
    """Split a comment as if it were a row, at the table's separator or else at any."""
    if separator in comment and separator != " ":
        return [cell.strip(' "') for cell in comment.rstrip(separator).split(separator)]
    spaced = r"\s*[,;\t]\s*" if re.search("[,;\t]", comment) and separator != " " else r"\s+"
    return [cell.strip('"') for cell in re.split(spaced, comment)]


def _unwrapped(cell: str) -> str:
    """Take the quotes off a cell that is wholly in quotes. Other quotes belong to the name."""
    return cell[1:-1].replace('""', '"') if _WRAPPED.fullmatch(cell) else cell


def _later_lines(lines: list[str]) -> list[str]:
    """Return some lines from the end of the table's top, which are clear of titles and notes."""
    filled = (line for line in lines if line.strip(" \t,;"))
    top = list(itertools.islice(filled, _SAMPLE))
    later = top[len(top) // 2 :]
    enough = 1 + 10**5 // len(later[0]) if later else 0  # characters, for wide matrices
    return [_QUOTED.sub("_", line) for line in later[: max(3, enough)]]


def _separator(sample: list[str]) -> str:
    spaced = [_INNER_COMMA.sub(r"\1\2", line) if " " in line.strip() else line for line in sample]
    plain = [line.replace(",\t", ",").replace(";\t", ";").strip() for line in spaced]
    found = {separator: sum(separator in line for line in plain) for separator in "\t;,"}
    commonest = max(found, key=found.__getitem__)
    only_spaces = sum(commonest not in line and len(line.split()) > 1 for line in plain)
    for separator, count in found.items():
        if 2 * count > len(plain):
            return separator
    if sample and not only_spaces and all("\t" in line for line in sample):
        return "\t"  # each line has one cell, beside empty ones
    return commonest if found[commonest] >= max(1, only_spaces) else " "


def _unquoted(path: FilePath, lines: list[str], separator: str) -> list[str]:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(map("{}\n".format, lines), delimiter=separator, skipinitialspace=True)
    rows: list[str] = []
    try:
        for row in reader:
            spanned = lines[len(rows) : reader.line_num]
            if len(spanned) > 1 and not _is_one_row(spanned, separator):
                raise csv.Error("a quote is not closed on its line, and would swallow other rows")
            rows.append(INTERNAL.join(row).replace("\n", " "))
            rows += [""] * (len(spanned) - 1)
    except csv.Error as error:
        raise located(path, len(rows) + 1, f"{error}.") from None
    return rows


def _is_one_row(lines: list[str], separator: str) -> bool:
    """Whether these lines hold a cell with line breaks, and not rows after a stray quote."""
    text = "\n".join(lines)
    between = _QUOTED.sub("", text).count(separator)
    within = [cell.count(separator) for cell in _QUOTED.findall(text) if "\n" in cell]
    return text.count('"') % 2 == 0 and max(within, default=between) < between


def _realigned(lines: list[str], sample: list[str]) -> list[str]:
    """Mend the rows of a tabbed table that were typed with spaces, or lined up with more tabs."""
    written = {line.count("\t") for line in sample}
    regular = written if len(written) == 1 else set()  # two tabs then enclose an empty cell
    widths = [line.rstrip().count("\t") + 1 for line in sample]
    word_counts = [len(line.split()) for line in sample]
    if not regular and len(set(word_counts)) == 1 < len(set(widths)):
        widths = word_counts
    width = max(widths, key=lambda count: (widths.count(count), count))
    spaced_names = max(word_counts) > width
    return [
        "\t".join(words)
        if line.count("\t") not in regular
        and (tabs := line.rstrip().count("\t")) + 1 != width
        and not (tabs and spaced_names)
        and len(words := line.split()) == width
        else line
        for line in lines
    ]
