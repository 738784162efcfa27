import openpyxl
import pytest


@pytest.fixture
def file(tmp_path):
    """Save text, bytes, or for .xlsx rows or `{sheet: rows}`, and return the path."""

    def save(content, name="net.csv"):
        path = tmp_path / name
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            return path
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in (content if isinstance(content, dict) else {"Sheet": content}).items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(path)
        return path

    return save
