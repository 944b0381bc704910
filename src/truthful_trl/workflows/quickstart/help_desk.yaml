# The help center of an invented town, written by a model. Each entry is an article and two questions that it answers.
# No subject is in both splits.
train:
  library cards:
    - Library cards are free for residents. Bring a photo ID and a recent utility bill to the front desk. A lost card costs 3 euros to replace.
    - How do I get a library card?
    - I lost my library card. What happens now?
  swimming pool:
    - The pool opens at 6:30 on weekdays and closes at 21:00. Children under eight must swim with an adult. Lockers take a 1 euro coin, which is returned.
    - What are the rules for bringing my kids to the pool?
    - How do the lockers at the pool work?
  parking permits:
    - A resident's parking permit costs 90 euros a year. Apply online with your vehicle registration. Visitors can park free for two hours on Mill Street.
    - How do I apply for a parking permit?
    - Where can my guests park?
  bulky waste:
    - Old furniture is collected on the first Monday of each month. Book a collection by phone at least three days ahead. Fridges must be taken to the depot on Quarry Road.
    - How do I arrange a pickup for my old sofa?
    - What should I do with a broken fridge?
  dog licences:
    - Every dog over four months old needs a licence. The fee is 25 euros, and guide dogs are exempt. Dogs may run off the lead only in Heron Meadow.
    - What does a dog licence cost?
    - Where can my dog run free?
  bus passes:
    - A monthly bus pass costs 42 euros and covers all town routes. Students pay half price with a college card. Passes are sold at the station kiosk.
    - Where do I buy a bus pass?
    - What discount do students get on the bus?
  allotments:
    - The waiting list for an allotment is about two years long. Each plot has a water tap and a small shed. Bonfires are banned from April to September.
    - How long will I wait for an allotment?
    - What comes with a plot?
  street lights:
    - Report a broken street light with the number painted on its pole. Repairs take up to five working days. Lights in parks are switched off at midnight.
    - The light outside my house is broken. What should I do?
    - Why is the park dark at night?
  weddings:
    - Weddings are held in the Oak Room on Fridays and Saturdays. The room seats 60 guests. Couples must give notice 28 days before the ceremony.
    - Tell me about the size of the wedding room.
    - How early do we have to give notice of our wedding?
  museum:
    - The museum is closed on Mondays. Entry is free, but guided tours cost 6 euros and start at noon. Large bags must be left in the cloakroom.
    - Tell me about the museum's tours.
    - What should I do with my suitcase at the museum?
  water bills:
    - Water bills are sent by post every three months. You can pay by direct debit or at the post office. A late payment adds a fee of 8 euros.
    - How can I pay my water bill?
    - What happens if I pay my water bill late?
  farmers' market:
    - The market runs on Saturday mornings in Corn Square. A stall costs 18 euros a day, including a table. Traders must bring their own power supply.
    - When and where is the market?
    - What does it cost to have a stall?
  school meals:
    - A school lunch costs 2 euros and includes fruit. Parents top up the meal account in the school app. Allergies must be reported to the school nurse in writing.
    - How do I pay for my son's lunches?
    - My daughter has a nut allergy. What should I do?
  bike hire:
    - Town bikes are unlocked with a code from the app. The first 30 minutes of each ride are free. Return the bike to any green docking station.
    - How do I unlock a town bike?
    - What do I do with the bike when I'm finished?
  noise:
    - Building work is allowed from 8:00 to 18:00 on weekdays. Report loud parties to the night warden by text message. Repeat offenders are fined 150 euros.
    - My neighbours are having a loud party. What can I do?
    - When may builders make noise?
  tennis courts:
    - Tennis courts can be booked online up to seven days ahead. Rackets can be borrowed from the park cafe. Bookings are refunded if rain closes the courts.
    - I don't own a racket. What are my options?
    - What happens to my booking if it rains?
  voting:
    - Polling stations are open from 7:00 to 22:00. Postal votes must arrive by the day before the election. If you move house, register again with your new address.
    - I just moved. What do I need to do to vote?
    - What is the deadline for my postal vote?
  snow:
    - Main roads are gritted first when snow is forecast. Residents must clear the pavement outside their own home. Free salt is kept in the yellow bins.
    - Who clears the snow from the pavement?
    - Where can I get some salt?
  trees:
    - You need written permission to fell a tree taller than ten metres. A decision takes six weeks. Fallen branches on a road are removed within one day.
    - I want to cut down a big tree. What do I need?
    - How quickly will a fallen branch be cleared?
  lost property:
    - Lost property is kept at the town hall for 90 days. Bring proof of ownership to collect an item. Unclaimed things are given to the hospice shop.
    - I lost my umbrella. Where should I look?
    - What happens to things that nobody collects?
  evening classes:
    - Evening classes start in September and last ten weeks. Pottery and Spanish fill up first. You get a full refund if you cancel before the second lesson.
    - How can I get my money back for a class?
    - Tell me when the evening classes run.
  campsite:
    - The campsite is open from May to October. A pitch costs 14 euros a night, with hot showers included. Barbecues are allowed only on the gravel area.
    - How much is a night at the campsite?
    - Where can we have a barbecue?
  pests:
    - The town treats rats in homes free of charge. Removing a wasp nest costs 45 euros. Bees are never destroyed, and a local beekeeper collects them.
    - There is a wasp nest in my roof. What will it cost?
    - What happens if I report a swarm of bees?
  public wifi:
    - Free wifi covers the high street and the harbour. Sign in with your email address to connect. Each session ends after two hours.
    - How do I get on the town wifi?
    - Why does the wifi keep disconnecting me?
  home help:
    - Home help is offered to residents over 75. A carer visits twice a week to shop and clean. Ask your doctor for a referral to start.
    - What does a home carer do?
    - How do I get home help for my mother?
  fishing:
    - Day tickets for the lake are sold at the boathouse. All carp must be returned to the water. Night fishing is for club members only.
    - Where do I get a ticket to fish?
    - What should I do if I catch a carp?
  street parties:
    - Apply to close a road four weeks before your party. The town lends signs and cones at no cost. Music must stop by 22:00.
    - How do we close our road for a party?
    - What equipment can we borrow for a street party?
  birth certificates:
    - Register a birth within 42 days at the registry office. The first certificate is free, and extra copies cost 11 euros. Copies arrive by post within a week.
    - We just had a baby. What do we need to do?
    - How much is another copy of a certificate?
test:
  ferry:
    - The ferry leaves the north pier every 40 minutes. Bicycles travel free on the lower deck. Crossings are cancelled in thick fog.
    - How often does the ferry run?
    - What are the rules for taking my bike on the ferry?
  theatre:
    - Theatre tickets can be exchanged until 48 hours before the show. Latecomers are seated at the interval. Hearing loops are fitted in the first six rows.
    - What happens if I arrive late at the theatre?
    - I can't make it to the show. What can I do with my ticket?
  compost:
    - Compost bins cost 12 euros and are delivered to your door. Meat and dairy must not go in them. Garden waste is collected every second Thursday.
    - How do I get a compost bin?
    - What should I keep out of my compost?
  ice rink:
    - The ice rink is open from November to February. Skate hire is included in the 7 euro ticket. Everyone on the ice must wear gloves.
    - What should I wear to go skating?
    - When can I visit the ice rink?
  potholes:
    - Report a pothole by sending a photo to the roads team. Deep holes are filled within 48 hours. Claims for damage need a garage invoice.
    - A pothole damaged my car. How do I claim?
    - How do I report a pothole?
  nursery:
    - The town nursery takes children from the age of two. Places are offered in March by letter. Parents must provide nappies and a spare set of clothes.
    - What should I pack for nursery?
    - How will I hear about a nursery place?
  car charging:
    - Electric cars can charge behind the sports hall. Charging costs 30 cents per kilowatt hour. Cars must be moved after four hours.
    - Where can I charge my car?
    - How long can I stay at a charger?
  flu clinic:
    - The flu clinic is held in the church hall every Tuesday in October. No appointment is needed. Stay for 15 minutes after your injection.
    - Tell me about getting a flu jab.
    - What should I do after my injection?
  graffiti:
    - Offensive graffiti is removed within 24 hours. Owners of private walls must first sign a consent form. Artists may paint the wall under Canal Bridge.
    - Someone sprayed my garden wall. What do I need to do?
    - Where am I allowed to paint a mural?
  moorings:
    - Visiting boats moor at the east quay for up to three nights. Pay the harbour master on arrival. Fresh water is available beside the fuel pump.
    - Where can I tie up my boat?
    - How do I pay for a mooring?
  floods:
    - Sandbags are handed out at the fire station during a flood warning. Each household may take ten. The primary school serves as the emergency shelter.
    - How do I get sandbags?
    - Where should we go if our house floods?
  volunteering:
    - Volunteers must be at least 16 years old. New volunteers attend one training morning at the youth centre. Travel costs are repaid each month.
    - What training will I get as a volunteer?
    - What happens about my travel costs as a volunteer?
  observatory:
    - The observatory opens on clear Friday nights. Visitors climb 84 steps, as there is no lift. Only red torches may be used inside.
    - How accessible is the observatory?
    - What kind of light can I bring to the observatory?
  busking:
    - Buskers need a free badge from the tourist office. They may play for one hour in each spot. Drums and amplifiers are not allowed.
    - What do I need to play music in the street?
    - What equipment is banned for buskers?
  tool loans:
    - Members can borrow up to three tools for a week. Power tools need a deposit of 20 euros. Return tools clean to the workshop on Forge Lane.
    - How does borrowing a power tool work?
    - How do I give the tools back?
  archives:
    - The archives hold maps and newspapers from 1850 onwards. Order documents two days before your visit. Only pencils may be used in the reading room.
    - What can I find in the archives?
    - How should I prepare for a visit to the archives?
