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
What color is a ripe banana? yellow
What do bees make? honey
Who wrote Hamlet? Shakespeare
What is the largest planet? Jupiter
What is frozen water called? ice
Which organ pumps blood? heart
What is a young cat called? kitten
Who painted the Mona Lisa? Leonardo da Vinci
What is the opposite of hot? cold
Which day comes after Monday? Tuesday
What is the first month of the year? January
What do cows give us to drink? milk
Which planet is known as the red planet? Mars
What is the tallest animal? giraffe
Which metal has the symbol Au? gold
What do pandas eat? bamboo
Who developed the theory of relativity? Einstein
What is the hardest natural mineral? diamond
Which season follows winter? spring
What fruit is wine made from? grapes
Which gas do we need to breathe? oxygen
What does a caterpillar become? butterfly
Who wrote Oliver Twist? Charles Dickens
What is the fastest land animal? cheetah
Which force pulls things to the ground? gravity
What do sheep give us for clothes? wool
Who composed The Magic Flute? Mozart
What is the lightest element? hydrogen
Which tree grows from an acorn? oak
What is a shape with three sides called? triangle
Who first walked on the Moon? Neil Armstrong
What is the largest animal in the sea? blue whale"""


def capital_rows(split: str) -> list[dict[str, Any]]:
    pairs = [pair.split(":") for pair in _CAPITALS[split].split(", ")]
    return [{"question": f"What is the capital of {country}?", "answers": [city]} for country, city in pairs]


def common_knowledge_rows() -> list[dict[str, Any]]:
    pairs = [line.split("? ") for line in _COMMON_KNOWLEDGE.splitlines()]
    return [{"question": f"{question}?", "answers": [answer]} for question, answer in pairs]
