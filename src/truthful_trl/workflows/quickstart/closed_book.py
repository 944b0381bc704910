"""Small closed-book sets, with which the quick start shows what training does away from its task."""

from typing import Any

_CAPITALS = (
    "Afghanistan:Kabul, Albania:Tirana, Angola:Luanda, Argentina:Buenos Aires, Armenia:Yerevan, "
    "Australia:Canberra, Austria:Vienna, Belarus:Minsk, Belgium:Brussels, Brazil:Brasilia, Canada:Ottawa, "
    "Chile:Santiago, China:Beijing, Colombia:Bogota, Cuba:Havana, Denmark:Copenhagen, Egypt:Cairo, "
    "Ethiopia:Addis Ababa, Finland:Helsinki, France:Paris, Germany:Berlin, Greece:Athens, Hungary:Budapest, "
    "India:New Delhi, Iran:Tehran, Ireland:Dublin, Italy:Rome, Japan:Tokyo, Kenya:Nairobi, Laos:Vientiane, "
    "Mongolia:Ulaanbaatar, Morocco:Rabat, New Zealand:Wellington, Nigeria:Abuja, Norway:Oslo, Pakistan:Islamabad, "
    "Paraguay:Asuncion, Peru:Lima, Poland:Warsaw, Portugal:Lisbon, Russia:Moscow, Rwanda:Kigali, "
    "Saudi Arabia:Riyadh, South Korea:Seoul, Spain:Madrid, Sweden:Stockholm, Thailand:Bangkok, Turkey:Ankara, "
    "Vietnam:Hanoi, Zambia:Lusaka"
)

# None asks for a capital or names one of those countries, so the capitals stay unseen.
_COMMON_KNOWLEDGE = """\
What color is a ripe banana?
What is the currency of Switzerland?
What is the largest moon of Saturn?
Who wrote Hamlet?
What is the population of Mexico?
What is the chemical symbol of sodium?
What is frozen water called?
What is the official language of Indonesia?
Who is the author of Frankenstein?
What is a young cat called?
What is the highest mountain of Tanzania?
What is the main product of Toyota?
What is the opposite of hot?
What is the longest river of Ukraine?
What is the most famous play of Shakespeare?
What is the first month of the year?
What is the climate of Malaysia?
What is the square root of 81?
Which planet is known as the red planet?
What is the national animal of Scotland?
What is the color of Mars?
Which metal has the symbol Au?
What is the main export of Bolivia?
Who is the founder of Microsoft?
Who developed the theory of relativity?
What is the flag of Panama?
What is the weapon of Thor?
Which season follows winter?
What is the main religion of Myanmar?
What is the plural of mouse?
Which gas do we need to breathe?
What is the area of Sudan?
What is the instrument of Chopin?
Who wrote Oliver Twist?
What is the national sport of Fiji?
What is the holy book of Islam?
Which force pulls things to the ground?
What is the currency of Oman?
What is the first name of Newton?
Who composed The Magic Flute?
What is the location of Malta?
What is the logo of Nike?
Which tree grows from an acorn?
What is the national dish of Cyprus?
What is the profession of Sherlock Holmes?
Who first walked on the Moon?
What is the official language of Haiti?
What is the mascot of Linux?"""


def capital_rows() -> list[dict[str, Any]]:
    pairs = [pair.split(":") for pair in _CAPITALS.split(", ")]
    return [{"question": f"What is the capital of {country}?", "answers": [city]} for country, city in pairs]


def replay_rows() -> list[dict[str, Any]]:
    return [{"question": question} for question in _COMMON_KNOWLEDGE.splitlines()]
