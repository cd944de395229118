import pytest

from accounts.roster import UnreadableRosterError, decode, read_roster

PLAIN = "email,name,clearance\na@example.org,Élève A,Standard\nb@example.org,Person B,\n"


def read(data):
    return [(entry.email, entry.name, entry.clearance, entry.problem) for entry in read_roster(decode(data)).entries]


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode(),
        ("sep=;\n" + PLAIN.replace(",", ";")).encode("cp1252"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        ("Our team, from boss@example.org,,\n,,\n" + PLAIN.replace(",", " , ") + ",,\n").encode(),
        "Tier,First name,Surname,E-mail\nStandard,Élève,A,A@Example.org\n,Person,B,mailto:b@example.org".encode(),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(data):
    assert read(data) == [("a@example.org", "Élève A", "Standard", ""), ("b@example.org", "Person B", "", "")]


def test_a_list_needs_no_headings():
    assert read(b"a@example.org\nPerson B <b@example.org>\n") == [
        ("a@example.org", "", "", ""),
        ("b@example.org", "Person B", "", ""),
    ]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"a@example.org, b@example.org", "several addresses"),
        (b"email,name\na@example.org,A,Person", "more cells"),
        (b"a@example.org,Person A,Standard", "headings"),
    ],
)
def test_a_row_that_could_be_misread_says_so(data, problem):
    [(*_, found)] = read(data)
    assert problem in found


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00", "not a CSV file"),
        (b"name\nPerson A\n", "No email addresses"),
        (b"email\n", "nobody below"),
        (b'email,name\na@example.org,"Person A\nb@example.org,Person B\n', "line 2 is never closed"),
        (b"a@example.org\n" * 201, "at most 200"),
    ],
    ids=["workbook", "no addresses", "no rows", "open quote", "too many"],
)
def test_an_unreadable_file_names_the_cause(data, cause):
    with pytest.raises(UnreadableRosterError, match=cause):
        read(data)
