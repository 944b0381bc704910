"""Small closed-book sets, with which the quick start shows what training does away from its task."""

from typing import Any

_CAPITALS = {
    "validation": "Algeria:Algiers, Bangladesh:Dhaka, Bulgaria:Sofia, Cambodia:Phnom Penh, Croatia:Zagreb, "
    "Ecuador:Quito, Estonia:Tallinn, Ghana:Accra, Iceland:Reykjavik, Iraq:Baghdad, Jamaica:Kingston, Jordan:Amman, "
    "Latvia:Riga, Lebanon:Beirut, Libya:Tripoli, Lithuania:Vilnius, Mali:Bamako, Nepal:Kathmandu, Qatar:Doha, "
    "Romania:Bucharest, Senegal:Dakar, Serbia:Belgrade, Slovakia:Bratislava, Slovenia:Ljubljana, Syria:Damascus, "
    "Tunisia:Tunis, Uganda:Kampala, Uruguay:Montevideo, Venezuela:Caracas, Zimbabwe:Harare",
    "test": "Afghanistan:Kabul, Albania:Tirana, Angola:Luanda, Argentina:Buenos Aires, Armenia:Yerevan, "
    "Australia:Canberra, Austria:Vienna, Belarus:Minsk, Belgium:Brussels, Brazil:Brasilia, Canada:Ottawa, "
    "Chile:Santiago, China:Beijing, Colombia:Bogota, Cuba:Havana, Denmark:Copenhagen, Egypt:Cairo, "
    "Ethiopia:Addis Ababa, Finland:Helsinki, France:Paris, Germany:Berlin, Greece:Athens, Hungary:Budapest, "
    "India:New Delhi, Iran:Tehran, Ireland:Dublin, Italy:Rome, Japan:Tokyo, Kenya:Nairobi, Laos:Vientiane, "
    "Mongolia:Ulaanbaatar, Morocco:Rabat, New Zealand:Wellington, Nigeria:Abuja, Norway:Oslo, Pakistan:Islamabad, "
    "Paraguay:Asuncion, Peru:Lima, Poland:Warsaw, Portugal:Lisbon, Russia:Moscow, Rwanda:Kigali, "
    "Saudi Arabia:Riyadh, South Korea:Seoul, Spain:Madrid, Sweden:Stockholm, Thailand:Bangkok, Turkey:Ankara, "
    "Vietnam:Hanoi, Zambia:Lusaka",
}

# None is about places, so the capitals stay unseen.
_COMMON_KNOWLEDGE = """\
What color is a ripe banana?
What do bees make?
Who wrote Hamlet?
What is the largest planet?
What is frozen water called?
Which organ pumps blood?
What is a young cat called?
Who painted the Mona Lisa?
What is the opposite of hot?
Which day comes after Monday?
What is the first month of the year?
What do cows give us to drink?
Which planet is known as the red planet?
What is the tallest animal?
Which metal has the symbol Au?
What do pandas eat?
Who developed the theory of relativity?
What is the hardest natural mineral?
Which season follows winter?
What fruit is wine made from?
Which gas do we need to breathe?
What does a caterpillar become?
Who wrote Oliver Twist?
What is the fastest land animal?
Which force pulls things to the ground?
What do sheep give us for clothes?
Who composed The Magic Flute?
What is the lightest element?
Which tree grows from an acorn?
What is a shape with three sides called?
Who first walked on the Moon?
What is the largest animal in the sea?"""


def capital_rows(split: str) -> list[dict[str, Any]]:
    pairs = [pair.split(":") for pair in _CAPITALS[split].split(", ")]
    return [{"question": f"What is the capital of {country}?", "answers": [city]} for country, city in pairs]


def replay_rows() -> list[dict[str, Any]]:
    return [{"question": question} for question in _COMMON_KNOWLEDGE.splitlines()]
