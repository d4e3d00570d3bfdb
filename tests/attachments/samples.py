"""Small files of each format, made in memory."""

import zipfile
from io import BytesIO

from PIL import ExifTags, Image

_OFFICE = "http://schemas.openxmlformats.org"
_WORD = f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main"'
_LINKS = f"{_OFFICE}/officeDocument/2006/relationships"


def zipped(members):
    with zipfile.ZipFile(output := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"


def word(body, link="https://example.org/oak"):
    """The hyperlink "r1" leads to `link`, and the list 1 has bullets."""
    bullets = '<w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl>'
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types"/>',
            "word/document.xml": (
                f'<w:document {_WORD} xmlns:r="{_LINKS}"><w:body>{body}</w:body></w:document>'
            ),
            "word/_rels/document.xml.rels": (
                f'<Relationships xmlns="{_OFFICE}/package/2006/relationships"><Relationship '
                f'Id="r1" Type="{_LINKS}/hyperlink" Target="{link}"/></Relationships>'
            ),
            "word/numbering.xml": (
                f'<w:numbering {_WORD}><w:abstractNum w:abstractNumId="0">{bullets}</w:abstractNum>'
                '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
            ),
        }
    )


def brochure(link="https://example.org/oak"):
    """A Word file with a heading, a list, a table with a merged cell, and a link."""
    item = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'
    wide = f'<w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>{paragraph("Prices")}</w:tc>'
    cells = f"<w:tc>{paragraph('Oak')}</w:tc><w:tc>{paragraph('900 €')}</w:tc>"
    return word(
        paragraph("Bathrooms", '<w:pStyle w:val="Heading1"/>')
        + paragraph("1. *No* list, &lt;b&gt; no tag")
        + paragraph("Tiles", item)
        + paragraph("Taps", item)
        + f"<w:tbl><w:tr>{wide}</w:tr><w:tr>{cells}</w:tr></w:tbl>"
        + '<w:p><w:hyperlink r:id="r1"><w:r><w:t>Our oak</w:t></w:r></w:hyperlink></w:p>',
        link,
    )


def pdf(text, pages=1, trailer="", bookmarks=(), links=None):
    """`links` has the corners of each address's box."""
    content = f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET"
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{4 + number} 0 R" for number in range(pages))
    boxes = "".join(
        f"<</Subtype/Link/Rect[{box}]/A<</S/URI/URI({address})>>>>"
        for address, box in (links or {}).items()
    )
    page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 3 0 R"
    page += f"/Resources{font}/Annots[{boxes}]>>"
    outline = ""
    for title in reversed(bookmarks):
        outline = f"<</Title({title}){outline and '/Next'}{outline}>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/Outlines<</First {outline or 'null'}>>>>",
        f"<</Type/Pages/Kids[{kids}]/Count {pages}>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        *[page] * pages,
    ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, source in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{source}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{end}".encode()


def photo(colour="red", size=(60, 40), format="JPEG"):
    """It says where it was taken."""
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = b"Private"
    Image.new("RGB", size, colour).save(output := BytesIO(), format, exif=exif.tobytes())
    return output.getvalue()
