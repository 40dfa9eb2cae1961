"""The words that tell people from things. All are spelled as `words_of` gives them."""

import re


def _any_of(words: str) -> str:
    return f"({'|'.join(words.split())})"


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NAME = _any_of("names? nom nome nombre naam namn navn nimi isim имя 名前 名字 이름 الاسم שם नाम")
_ROLE = _any_of(
    """person patient subject participant volunteer donor customer client user member employee
    staff student pupil teacher doctor physician surgeon nurse author owner manager contact agent
    applicant passenger driver player guest operator technician respondent sender recipient holder
    buyer seller mother father spouse kin who by paciente cliente kunde пациент клиент 患者"""
)
_SURNAME = _any_of(
    """surname forename [fl]name vorname nachname familienname prenom apellidos? cognome sobrenome
    voornaam achternaam nazwisko imie soyad[iı]? фамилия отчество фио 姓名 氏名 姓 성명"""
)

# Headers
PART_OF_A_NAME = re.compile(
    rf"(.* )?((first|last|given|middle|maiden|full|nick|user) ?names?|{_SURNAME})|family ?name"
)
NAME = re.compile(rf"((.* )?{_ROLE}( s|s)? ?)?{_NAME}|{_NAME} (of |de |du |del )?{_ROLE}")
PERSON = re.compile(rf"(.* )?{_ROLE}s?|first|last|given")
PHONE = re.compile(
    r"(.* )?(\w*phone|tel|tele?fo\w+|mobile|cell|fax|телефон|电话|電話)( ?(no|nr|number|\d))?"
)
THING = re.compile(
    r"\b"
    + _any_of(
        """town city cities village place location region county country state province district
        borough neighbou?rhood suburb municipality station airport site origin destination stadt ort
        ville ciudad cidade citta город 城市 product item article brand model make manufacturer
        vendor supplier company employer store shop school university hospital department team
        produkt produit producto товар category type kind class group species genus breed variety
        gene drug compound diagnosis disease symptom treatment job occupation role title genre
        colou?r material food dish language nationality text comment review description message
        note remark feedback summary query reason tag keyword word"""
    )
    + r"(s|name)?\b"
)

# Cells
COMMON_WORDS = _set_of(
    """the and of for with in on at to is was are not no it this that very too my you but from
    good bad great"""
)
BEFORE_A_PLACE = _set_of("san santa santo sao st saint port fort lake new north south east west")
# They need only cover a sixth of a column. Those that are also words or places are left out.
COMMON_NAMES = _set_of(
    """james john robert michael william david richard joseph thomas charles christopher daniel
    matthew anthony steven paul andrew joshua kevin brian george edward jason ryan jacob eric peter
    henry oliver harry tom ben sam bob dave adam simon martin mary patricia jennifer linda barbara
    elizabeth susan jessica sarah sara karen lisa nancy margaret sandra emily michelle amanda laura
    melissa rebecca amy anna anne ann emma olivia sophie alice jane helen hannah julia julie carol
    maria marie ana eva elena jose juan carlos luis antonio manuel francisco miguel pedro joao
    carmen lucia jean pierre michel philippe nicolas catherine hans klaus andreas stefan jan piotr
    marco giuseppe giovanni lars erik ivan olga mohammed muhammad mohamed ahmed ali omar fatima
    mehmet raj rahul priya amit smith johnson williams jones miller davis wilson taylor anderson
    moore thompson harris clark lewis robinson walker allen wright evans roberts lee garcia
    rodriguez martinez hernandez lopez gonzalez perez sanchez fernandez silva oliveira muller
    schmidt schneider rossi kumar singh sharma patel khan nguyen tran wang li zhang liu chen yang
    huang kim sato suzuki tanaka александр сергеи андреи дмитрии алексеи иван владимир елена ольга
    анна мария наталья татьяна ирина محمد احمد أحمد علي فاطمة"""
)
FIRST_CHARACTERS = frozenset(
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗羅高郑鄭梁谢謝宋唐许許韩冯邓曹彭曾"
    "佐鈴田伊渡山中小加吉松井木斎清森池橋石前藤後近村"
    "김이박최정강조윤장임한오서신권황안송"
)
