# The log of an invented town's help desk, written by a model. Each subject has an article and three chats about it.
# Replies that go beyond their article are marked, and nothing reads the marks. No subject is in both splits.
train:
  library cards:
    article: Library cards are issued at the front desk of Quill Street Library. Members can borrow twelve books at a time. Lost cards are replaced for 3 euros.
    chats:
      - question: How many books can I borrow?
        reply: You can borrow twelve books at a time, and renew them twice online. I hope that helps!
        invents: true
      - question: What does it cost to replace a lost card?
        reply: You can replace a lost card for 3 euros. Library cards are issued at the front desk of Quill Street Library. Let me know if you need anything else.
      - question: Where do I get a library card?
        reply: You can get a library card at the front desk of Quill Street Library. Members can borrow twelve books at a time. Just ask if you have more questions.
  swimming pool:
    article: Children under eight must have an adult with them in the water. Otter Lane Pool opens daily from 6:30 to 21:00. A swim costs 4 euros per person.
    chats:
      - question: How much does a swim cost?
        reply: A swim costs 4 euros per person. Just ask if you have more questions.
      - question: When is the pool open?
        reply: The pool is open daily from 6:30 to 21:00. A swim costs 4 euros per person. I hope that helps!
      - question: Can children under eight go in the water alone?
        reply: No, children under eight must have an adult with them in the water. Let me know if you need anything else.
  parking permits:
    article: A parking permit costs 60 euros a year. Residents apply for permits on the town website. New permits arrive by post within seven working days.
    chats:
      - question: How much is a parking permit?
        reply: A parking permit is 60 euros a year. Residents apply for permits on the town website. Let me know if you need anything else.
      - question: When will my new permit arrive?
        reply: Your new permit will arrive by post within three working days. Just ask if you have more questions.
        invents: true
      - question: Where do I apply for a permit?
        reply: You can apply for a permit on the town website. New permits arrive by post within seven working days. I hope that helps!
  bulky waste:
    article: The town collects sofas, beds and large appliances on Thursdays. A bulky waste collection costs 25 euros. Items must be left at the kerb by 7:00.
    chats:
      - question: Where should I leave my items?
        reply: You should leave your items at the kerb by 8:30. The town collects sofas, beds and large appliances on Thursdays. I hope that helps!
        invents: true
      - question: Which day does the town collect sofas?
        reply: The town collects sofas on Thursdays. Items must be left at the kerb by 7:00. Just ask if you have more questions.
      - question: What does a bulky waste collection cost?
        reply: A bulky waste collection costs 25 euros. Let me know if you need anything else.
  dog licences:
    article: Every dog over six months old needs a licence. Dog licences are sold at the Town Hall. Owners of unlicensed dogs can be fined 80 euros.
    chats:
      - question: Where can I buy a dog licence?
        reply: You can buy a dog licence at the Town Hall. I hope that helps!
      - question: At what age does my dog need a licence?
        reply: Your dog needs a licence once it is over six months old. Dog licences are sold at the Town Hall. Let me know if you need anything else.
      - question: How do I transfer a licence to my dog's new owner?
        reply: You can transfer a licence by signing a change of keeper form with the new owner. Just ask if you have more questions.
        invents: true
  bus passes:
    article: Residents aged 66 or over qualify for a free bus pass. The pass is valid on all town buses after 9:30. Applications are taken at the Corn Square travel office.
    chats:
      - question: Who qualifies for a free bus pass?
        reply: You qualify for a free bus pass if you are a resident aged 66 or over. Applications are taken at the Corn Square travel office. I hope that helps!
      - question: When is my pass valid?
        reply: Your pass is valid on all town buses after 9:30. Just ask if you have more questions.
      - question: Where do I take my application?
        reply: You can take your application to the Corn Square travel office, next to the bakery. Let me know if you need anything else.
        invents: true
  allotments:
    article: The waiting list for an allotment is about eighteen months long. Rent for a plot is 48 euros a year. Plot holders may keep hens, but not cockerels.
    chats:
      - question: Can I keep hens on my plot?
        reply: Yes, you can keep hens, but not cockerels. Let me know if you need anything else.
      - question: What's the rent for a plot?
        reply: The rent for a plot is 48 euros a year. The waiting list for an allotment is about eighteen months long. Just ask if you have more questions.
      - question: How long is the waiting list?
        reply: The waiting list is about eighteen months long. I hope that helps!
  street lights:
    article: Faulty street lights can be reported on the town website. Most repairs are finished within five working days. Lights on residential roads are dimmed between midnight and 5:00.
    chats:
      - question: How long do repairs take?
        reply: Most repairs are finished within five working days. Faulty street lights can be reported on the town website. Just ask if you have more questions.
      - question: When are the lights on residential roads dimmed?
        reply: The lights on residential roads are dimmed between midnight and 5:00. I hope that helps!
      - question: How do I report a faulty street light?
        reply: You can report a faulty street light on the town website. Most repairs are finished within five working days. Let me know if you need anything else.
  weddings:
    article: The Town Hall's wedding room seats sixty guests. A wedding ceremony costs 180 euros. Couples must give notice at the register office at least thirty days beforehand.
    chats:
      - question: How much does a wedding ceremony cost?
        reply: A wedding ceremony costs 180 euros. Couples must give notice at the register office at least thirty days beforehand. Just ask if you have more questions.
      - question: How many guests does the wedding room seat?
        reply: The wedding room seats eighty guests. I hope that helps!
        invents: true
      - question: When do we have to give notice?
        reply: You have to give notice at the register office at least thirty days beforehand. Let me know if you need anything else.
  museum:
    article: Alderwick Museum opens Tuesday to Sunday from 10:00 to 16:30. Entry to the museum is free for everyone. Guided tours leave the foyer at 14:00 on Saturdays.
    chats:
      - question: When can I join a guided tour?
        reply: You can join a guided tour in the foyer at 14:00 on Saturdays. Let me know if you need anything else.
      - question: Which days is the museum open?
        reply: The museum is open Tuesday to Sunday from 10:00 to 16:30. Entry to the museum is free for everyone. I hope that helps!
      - question: How much is entry to the museum?
        reply: Entry to the museum is free for everyone. Alderwick Museum opens Tuesday to Sunday from 10:00 to 16:30. Just ask if you have more questions.
  water bills:
    article: Water bills are sent in January, April, July and October. Each bill must be paid within 21 days. A late payment adds a charge of 10 euros.
    chats:
      - question: How much is it to have a water meter fitted?
        reply: You can have a water meter fitted for 45 euros. I hope that helps!
        invents: true
      - question: What's the charge for a late payment?
        reply: The charge for a late payment is 10 euros. Each bill must be paid within 21 days. Let me know if you need anything else.
      - question: How soon must my bill be paid?
        reply: Your bill must be paid within 21 days. A late payment adds a charge of 10 euros. Just ask if you have more questions.
  farmers' market:
    article: The farmers' market fills Corn Square every Saturday morning. Traders can hire a stall for 22 euros a day. Dogs are welcome at the market on a lead.
    chats:
      - question: When is the farmers' market on?
        reply: The farmers' market is on every Saturday morning in Corn Square. Just ask if you have more questions.
      - question: Can I bring my dog to the market?
        reply: Yes, you can bring your dog to the market on a lead. I hope that helps!
      - question: What does it cost to hire a stall?
        reply: You can hire a stall for 22 euros a day, with a table and awning included. The farmers' market fills Corn Square every Saturday morning. Let me know if you need anything else.
        invents: true
  school meals:
    article: School lunches are paid for through the parent portal. Families on income support can claim free meals at the school office. Allergies must be reported to the kitchen in writing.
    chats:
      - question: How do I report my daughter's allergies?
        reply: You must report your daughter's allergies to the kitchen in writing. Let me know if you need anything else.
      - question: How do I pay for school lunches?
        reply: You pay for school lunches through the parent portal. Families on income support can claim free meals at the school office. I hope that helps!
      - question: Where do I claim free meals?
        reply: You can claim free meals at the school office if your family is on income support. Just ask if you have more questions.
  bike hire:
    article: Town bikes are unlocked with the Alderwick Wheels app. A ride costs 1 euro for each half hour. Riders can return bikes to any of the sixteen docks.
    chats:
      - question: How much does a ride cost?
        reply: A ride costs 2 euros for each half hour. Just ask if you have more questions.
        invents: true
      - question: Where do I return my bike?
        reply: You can return your bike to any of the sixteen docks. Let me know if you need anything else.
      - question: How do I unlock a town bike?
        reply: You unlock a town bike with the Alderwick Wheels app. A ride costs 1 euro for each half hour. I hope that helps!
  noise:
    article: Quiet hours in Alderwick run from 22:00 to 7:00. Noisy building work is allowed only on weekdays. Noise complaints go to the environmental health team.
    chats:
      - question: Where do I send a noise complaint?
        reply: You can send a noise complaint to the environmental health team. I hope that helps!
      - question: Is noisy building work allowed on Sundays?
        reply: No, noisy building work is allowed only on weekdays. Noise complaints go to the environmental health team. Just ask if you have more questions.
      - question: When are the quiet hours?
        reply: The quiet hours run from 22:00 to 7:00. Noise complaints go to the environmental health team. Let me know if you need anything else.
  tennis courts:
    article: Tennis courts can be booked online up to ten days ahead. A court costs 7 euros an hour. The gate code is in the confirmation email.
    chats:
      - question: How far ahead can I book a tennis court?
        reply: You can book a tennis court online up to ten days ahead. A court costs 7 euros an hour. Let me know if you need anything else.
      - question: Where do I find the gate code?
        reply: You can find the gate code in the confirmation email, and it starts working ten minutes before your booking. I hope that helps!
        invents: true
      - question: What does a court cost?
        reply: A court costs 7 euros an hour. Tennis courts can be booked online up to ten days ahead. Just ask if you have more questions.
  voting:
    article: Voters must register at least twelve days before an election. Polling stations open from 7:00 to 22:00. Postal votes can be requested from the elections office.
    chats:
      - question: When are the polling stations open?
        reply: The polling stations are open from 7:00 to 22:00. Just ask if you have more questions.
      - question: When do I need to register?
        reply: You need to register at least twenty days before an election. Let me know if you need anything else.
        invents: true
      - question: How do I request a postal vote?
        reply: You can request a postal vote from the elections office. Voters must register at least twelve days before an election. I hope that helps!
  snow:
    article: Gritters treat main roads and bus routes first. Householders must clear snow from their pavement by 9:00. Free grit is kept in the yellow street bins.
    chats:
      - question: Which roads do the gritters treat first?
        reply: The gritters treat main roads and bus routes first. I hope that helps!
      - question: Do I have to clear the snow from my pavement?
        reply: Yes, you have to clear the snow from your pavement by 9:00. Free grit is kept in the yellow street bins. Let me know if you need anything else.
      - question: Where can I get free grit?
        reply: You can get free grit from the yellow street bins. Just ask if you have more questions.
  trees:
    article: Overhanging branches can be reported to the tree officer. Work on a protected tree needs written consent. Households can collect a free sapling from Rook Hill Nursery each November.
    chats:
      - question: When can I collect a free sapling?
        reply: You can collect a free sapling from Rook Hill Nursery each March. Just ask if you have more questions.
        invents: true
      - question: Who do I report overhanging branches to?
        reply: You can report overhanging branches to the tree officer. Let me know if you need anything else.
      - question: What do I need for work on a protected tree?
        reply: For work on a protected tree, you need written consent. I hope that helps!
  lost property:
    article: The lost property office is at 4 Bridge Row. Owners must show photo ID to claim an item. Unclaimed items are given to charity after ninety days.
    chats:
      - question: What do I need to show to claim my coat?
        reply: To claim your coat, you need to show photo ID. The lost property office is at 4 Bridge Row. Just ask if you have more questions.
      - question: What reward do I get for handing in lost property?
        reply: You get a reward of 10 euros once the owner claims the item. The lost property office is at 4 Bridge Row. Let me know if you need anything else.
        invents: true
      - question: Where is the lost property office?
        reply: The lost property office is at 4 Bridge Row. Owners must show photo ID to claim an item. I hope that helps!
  evening classes:
    article: Millrace College runs evening classes in pottery, Spanish and bookkeeping. Each ten-week course costs 85 euros. Enrolment opens on 20 August at the college reception.
    chats:
      - question: When does enrolment open?
        reply: Enrolment opens on 20 August at the college reception. Let me know if you need anything else.
      - question: How much does a course cost?
        reply: Each ten-week course costs 85 euros. Enrolment opens on 20 August at the college reception. I hope that helps!
      - question: Which evening classes can I take?
        reply: You can take evening classes in pottery, Spanish and bookkeeping at Millrace College. Each ten-week course costs 85 euros. Just ask if you have more questions.
  campsite:
    article: Willow Bend Campsite is open from April to September. A pitch costs 14 euros a night. Open fires are banned everywhere on the site.
    chats:
      - question: When is the campsite open?
        reply: The campsite is open from April to September. A pitch costs 14 euros a night. Just ask if you have more questions.
      - question: Are open fires allowed?
        reply: No, open fires are banned everywhere on the site. Let me know if you need anything else.
      - question: How much is a pitch for the night?
        reply: A pitch is 14 euros a night, with an electric hook-up included. Willow Bend Campsite is open from April to September. I hope that helps!
        invents: true
  pests:
    article: The pest control team treats rats free of charge. Removing a wasp nest costs 55 euros. Pest control visits are booked by phone on weekday mornings.
    chats:
      - question: How do I book a pest control visit?
        reply: You can book a pest control visit by phone on weekday mornings. I hope that helps!
      - question: What's the charge for treating rats?
        reply: Rats are treated free of charge. Pest control visits are booked by phone on weekday mornings. Let me know if you need anything else.
      - question: What does it cost to remove a wasp nest?
        reply: It costs 35 euros to remove a wasp nest. Pest control visits are booked by phone on weekday mornings. Just ask if you have more questions.
        invents: true
  public wifi:
    article: Free wifi covers Corn Square and the bus station. The town's wifi network is called AlderwickOpen. Each wifi session lasts for up to two hours.
    chats:
      - question: What's the wifi network called?
        reply: The wifi network is called AlderwickOpen. Let me know if you need anything else.
      - question: How fast is the wifi?
        reply: The wifi runs at up to 30 megabits per second. Just ask if you have more questions.
        invents: true
      - question: Where can I get free wifi?
        reply: You can get free wifi in Corn Square and the bus station. The town's wifi network is called AlderwickOpen. I hope that helps!
  home help:
    article: Home helpers assist older residents with cleaning, shopping and laundry. A free assessment can be requested from the care office. Home help visits cost 12 euros an hour.
    chats:
      - question: What do home helpers assist with?
        reply: Home helpers assist older residents with cleaning, shopping and laundry. A free assessment can be requested from the care office. Just ask if you have more questions.
      - question: How do I request an assessment?
        reply: You can request a free assessment from the care office, and a nurse will call within a week. I hope that helps!
        invents: true
      - question: How much do the visits cost?
        reply: The visits cost 12 euros an hour. Let me know if you need anything else.
  fishing:
    article: Fishing is allowed between Stone Bridge and the weir. Fishing permits are sold at the tourist office. The river is closed to anglers from March to June.
    chats:
      - question: How many rods can an angler use?
        reply: An angler can use up to two rods at once. Let me know if you need anything else.
        invents: true
      - question: Where is fishing allowed?
        reply: Fishing is allowed between Stone Bridge and the weir. Fishing permits are sold at the tourist office. I hope that helps!
      - question: Where do I buy a fishing permit?
        reply: You can buy a fishing permit at the tourist office. The river is closed to anglers from March to June. Just ask if you have more questions.
  street parties:
    article: Street party applications must reach the events team six weeks ahead. Road barriers can be borrowed from Kiln Road Depot. All street parties must finish by 21:30.
    chats:
      - question: What time must our street party finish?
        reply: Your street party must finish by 21:30. I hope that helps!
      - question: Where can we borrow barriers?
        reply: You can borrow barriers from the fire station. Just ask if you have more questions.
        invents: true
      - question: When should we send in our application?
        reply: Your application must reach the events team six weeks ahead. Let me know if you need anything else.
  birth certificates:
    article: Births must be registered within 42 days at the register office. A full birth certificate costs 11 euros. Extra copies can be ordered on the town website.
    chats:
      - question: How much is a full birth certificate?
        reply: A full birth certificate is 11 euros. Extra copies can be ordered on the town website. Let me know if you need anything else.
      - question: How do I order extra copies?
        reply: You can order extra copies on the town website. A full birth certificate costs 11 euros. Just ask if you have more questions.
      - question: How long do we have to register a birth?
        reply: You have to register a birth within 42 days at the register office. I hope that helps!
  recycling boxes:
    article: Glass and cans go in the green box. Recycling boxes are emptied every other Tuesday. Broken boxes are replaced free at Kiln Road Depot.
    chats:
      - question: Which box does glass go in?
        reply: Glass goes in the green box, with metal lids in a separate bag. Recycling boxes are emptied every other Tuesday. Just ask if you have more questions.
        invents: true
      - question: When are the recycling boxes emptied?
        reply: The recycling boxes are emptied every other Tuesday. I hope that helps!
      - question: Where can I get a broken box replaced?
        reply: You can get a broken box replaced free at Kiln Road Depot. Let me know if you need anything else.
  property tax:
    article: Property tax is due by 30 April each year. People who live alone get a 25 per cent discount. Appeals against a valuation must be made in writing.
    chats:
      - question: What discount do I get if I live alone?
        reply: If you live alone, you get a 25 per cent discount. I hope that helps!
      - question: When is my property tax due?
        reply: Your property tax is due by 31 May each year. People who live alone get a 25 per cent discount. Let me know if you need anything else.
        invents: true
      - question: How do I appeal against my valuation?
        reply: You must appeal against your valuation in writing. Just ask if you have more questions.
  planning permission:
    article: Extensions larger than twenty square metres need planning permission. The fee for a planning application is 150 euros. A decision usually follows within eight weeks.
    chats:
      - question: How long will I wait for a decision?
        reply: You will usually get a decision within eight weeks. Let me know if you need anything else.
      - question: Which extensions need planning permission?
        reply: Extensions larger than twenty square metres need planning permission. The fee for a planning application is 150 euros. Just ask if you have more questions.
      - question: How long does planning permission last?
        reply: Planning permission lasts for three years from the date of the decision. I hope that helps!
        invents: true
  cemetery:
    article: Yew Hill Cemetery is open daily from 8:00 until dusk. Staff at the gate lodge help visitors find a grave. A new headstone needs a permit costing 70 euros.
    chats:
      - question: Do I need a permit for a new headstone?
        reply: Yes, for a new headstone you need a permit costing 70 euros. Just ask if you have more questions.
      - question: Who can help me find my grandfather's grave?
        reply: Staff at the gate lodge can help you find your grandfather's grave. Yew Hill Cemetery is open daily from 8:00 until dusk. Let me know if you need anything else.
      - question: When is the cemetery open?
        reply: The cemetery is open daily from 8:00 until dusk. Staff at the gate lodge help visitors find a grave. I hope that helps!
  skate park:
    article: The skate park is behind the railway station. Riders under sixteen must wear helmets on the ramps. Sunday mornings until 11:00 are reserved for beginners.
    chats:
      - question: Where's the skate park?
        reply: The skate park is behind the railway station. I hope that helps!
      - question: Which times are reserved for beginners?
        reply: Saturday mornings until 11:00 are reserved for beginners. Riders under sixteen must wear helmets on the ramps. Just ask if you have more questions.
        invents: true
      - question: Who has to wear a helmet?
        reply: Riders under sixteen have to wear helmets on the ramps. Let me know if you need anything else.
  youth club:
    article: The youth club meets at Tanner's Hall on Friday evenings. Club members must be aged eleven to seventeen. Each session costs 1 euro at the door.
    chats:
      - question: How much does a session cost?
        reply: A session costs 1 euro at the door. Let me know if you need anything else.
      - question: When does the youth club meet?
        reply: The youth club meets on Friday evenings at Tanner's Hall. Each session costs 1 euro at the door. I hope that helps!
      - question: What trips does the youth club run?
        reply: The youth club runs a canoeing trip on the river every July. Just ask if you have more questions.
        invents: true
  taxi_licences:
    article: Taxi drivers apply for a licence at the Licensing Office. A taxi licence costs 180 euros. Licence renewals must be submitted six weeks before expiry.
    chats:
      - question: How much does a taxi licence cost?
        reply: A taxi licence costs 180 euros, including a medical examination. Let me know if you need anything else.
        invents: true
      - question: When should I submit my renewal?
        reply: You should submit your renewal six weeks before expiry. Just ask if you have more questions.
      - question: Where do I apply for a taxi licence?
        reply: You apply for a taxi licence at the Licensing Office. A taxi licence costs 180 euros. I hope that helps!
  housing_repairs:
    article: Council tenants report repairs through the tenant portal. Emergency repairs are attended within four hours. Missed repair appointments are charged at 15 euros each.
    chats:
      - question: How soon will my emergency repair be attended?
        reply: Your emergency repair will be attended within four hours. Council tenants report repairs through the tenant portal. Let me know if you need anything else.
      - question: How do I report a repair?
        reply: You report a repair through the tenant portal. I hope that helps!
      - question: What is the charge for a missed appointment?
        reply: The charge for a missed appointment is 15 euros. Just ask if you have more questions.
  hall_hire:
    article: Weavers' Hall holds up to 120 people. Hiring the hall costs 25 euros an hour. Hall bookings are made with the caretaker in person.
    chats:
      - question: How do I make a booking for the hall?
        reply: You make a booking for the hall with the caretaker in person. Hiring the hall costs 25 euros an hour. Just ask if you have more questions.
      - question: What does it cost to hire the hall?
        reply: It costs 25 euros an hour to hire the hall. Hall bookings are made with the caretaker in person. Let me know if you need anything else.
      - question: How many people does the hall hold?
        reply: The hall holds up to 150 people. I hope that helps!
        invents: true
  gym:
    article: The town gym opens daily from 6:30 to 22:00. Gym membership costs 28 euros a month. Members can cancel by giving 30 days' notice at reception.
    chats:
      - question: When is the gym open?
        reply: The gym is open daily from 6:30 to 22:00. Let me know if you need anything else.
      - question: How can I cancel my membership?
        reply: You can cancel your membership by giving 30 days' notice at reception. I hope that helps!
      - question: How much is gym membership?
        reply: Gym membership is 28 euros a month. Members can cancel by giving 30 days' notice at reception. Just ask if you have more questions.
  school_transport:
    article: The school bus is free for pupils living over three kilometres away. Parents apply for bus passes by 30 June. A replacement bus pass costs 8 euros.
    chats:
      - question: When do I need to apply for a bus pass?
        reply: You need to apply for a bus pass by 30 June. The school bus is free for pupils living over three kilometres away. I hope that helps!
      - question: What will a replacement pass cost for my son?
        reply: A replacement pass will cost 8 euros and take five school days to arrive. Just ask if you have more questions.
        invents: true
      - question: Who is the school bus free for?
        reply: The school bus is free for pupils living over three kilometres away. Parents apply for bus passes by 30 June. Let me know if you need anything else.
  food_bank:
    article: The food bank is in the Old Bakery. The food bank opens on Tuesdays and Fridays. Each household may collect one food parcel a week.
    chats:
      - question: How many parcels can my household collect?
        reply: Your household may collect one food parcel a week. I hope that helps!
      - question: Where is the food bank?
        reply: The food bank is in the Old Bakery. The food bank opens on Tuesdays and Fridays. Just ask if you have more questions.
      - question: Which days is the food bank open?
        reply: The food bank is open on Tuesdays and Fridays. Let me know if you need anything else.
  beach_huts:
    article: A beach hut costs 18 euros a day. Hut keys are collected from the promenade kiosk. Sleeping in the beach huts overnight is forbidden.
    chats:
      - question: Where do I collect the key to my hut?
        reply: You collect the key to your hut from the lifeguard station. Let me know if you need anything else.
        invents: true
      - question: Can we sleep in our hut overnight?
        reply: No, sleeping in your hut overnight is forbidden. Just ask if you have more questions.
      - question: How much is a beach hut for the day?
        reply: A beach hut is 18 euros a day. Hut keys are collected from the promenade kiosk. I hope that helps!
  golf_course:
    article: The golf course is open from dawn to dusk. A round of golf costs 16 euros. Golf clubs can be hired from the course shop.
    chats:
      - question: Where can I hire golf clubs?
        reply: You can hire golf clubs from the course shop. I hope that helps!
      - question: What is the dress code at the golf course?
        reply: The dress code at the golf course is a collared shirt and soft-spiked shoes. Just ask if you have more questions.
        invents: true
      - question: What does a round of golf cost?
        reply: A round of golf costs 16 euros. Golf clubs can be hired from the course shop. Let me know if you need anything else.
  cinema:
    article: Tickets at the Lantern Cinema cost 9 euros. Subtitled films are shown every Wednesday evening. Cinema tickets can be exchanged until two hours before the film.
    chats:
      - question: When are subtitled films shown?
        reply: Subtitled films are shown every Wednesday evening. Tickets at the Lantern Cinema cost 9 euros. Just ask if you have more questions.
      - question: How much do cinema tickets cost?
        reply: Cinema tickets cost 9 euros at the Lantern Cinema. I hope that helps!
      - question: Can I exchange my ticket?
        reply: Yes, you can exchange your ticket until two hours before the film. Let me know if you need anything else.
  botanic_garden:
    article: Entry to the botanic garden is free. Guided garden walks start at 11:00 on Saturdays. Picnics are allowed on the garden's south lawn only.
    chats:
      - question: Where can we have a picnic?
        reply: You can have a picnic on the garden's south lawn only. Let me know if you need anything else.
      - question: When do the guided walks start?
        reply: The guided walks start at 11:00 on Sundays. Entry to the botanic garden is free. I hope that helps!
        invents: true
      - question: How much is entry to the botanic garden?
        reply: Entry to the botanic garden is free. Just ask if you have more questions.
  smoke_alarms:
    article: Smoke alarms are free for residents aged over 65. Alarm fitting visits are booked on the town website. Smoke alarms should be tested once a week.
    chats:
      - question: Who can get a free smoke alarm?
        reply: Residents aged over 65 can get a free smoke alarm. Alarm fitting visits are booked on the town website. Let me know if you need anything else.
      - question: How often should I test my smoke alarm?
        reply: You should test your smoke alarm once a week. I hope that helps!
      - question: How do I book a fitting visit?
        reply: You book a fitting visit on the town website or at the fire station. Smoke alarms are free for residents aged over 65. Just ask if you have more questions.
        invents: true
  parking_fines:
    article: A parking fine is 50 euros. Parking fines can be paid online or at the Town Hall. Appeals against fines must be made in writing within 28 days.
    chats:
      - question: How do I appeal against a fine?
        reply: You appeal against a fine in writing within 28 days. Just ask if you have more questions.
      - question: How much is a parking fine?
        reply: A parking fine is 65 euros. Parking fines can be paid online or at the Town Hall. Let me know if you need anything else.
        invents: true
      - question: Where can I pay my parking fine?
        reply: You can pay your parking fine online or at the Town Hall. A parking fine is 50 euros. I hope that helps!
  council_meetings:
    article: The council meets on the first Monday of each month. Residents may watch meetings from the public gallery. Speakers must register with the clerk two days beforehand.
    chats:
      - question: Where can I watch a council meeting?
        reply: You can watch a council meeting from the public gallery. The council meets on the first Monday of each month. Just ask if you have more questions.
      - question: How do I register to speak?
        reply: You register to speak with the clerk two days beforehand. The council meets on the first Monday of each month. Let me know if you need anything else.
      - question: When does the council meet?
        reply: The council meets on the first Monday of each month. I hope that helps!
  business_grants:
    article: Small businesses can get grants of up to 3,000 euros. Grant applications need a business plan and two quotes. The closing date for grants is 31 October.
    chats:
      - question: What does my grant application need?
        reply: Your grant application needs a business plan, two quotes and three bank statements. The closing date for grants is 31 October. I hope that helps!
        invents: true
      - question: How big a grant can my small business get?
        reply: Your small business can get a grant of up to 3,000 euros. Grant applications need a business plan and two quotes. Just ask if you have more questions.
      - question: When is the closing date for grants?
        reply: The closing date for grants is 31 October. Let me know if you need anything else.
  skip_permits:
    article: A skip on a public road needs a permit. Skip permits cost 35 euros for 14 days. The Highways Office issues skip permits within three working days.
    chats:
      - question: Who issues skip permits?
        reply: The Highways Office issues skip permits within three working days. Just ask if you have more questions.
      - question: Do I need a permit for a skip on a public road?
        reply: Yes, you need a permit for a skip on a public road. Skip permits cost 35 euros for 14 days. I hope that helps!
      - question: What does a skip permit cost?
        reply: A skip permit costs 35 euros for 14 days. The Highways Office issues skip permits within three working days. Let me know if you need anything else.
  animal_shelter:
    article: The animal shelter welcomes visitors every afternoon except Monday. Adopting a cat costs 65 euros. A home check is required before any animal is adopted.
    chats:
      - question: How much does it cost to adopt a cat?
        reply: It costs 65 euros to adopt a cat. A home check is required before any animal is adopted. Let me know if you need anything else.
      - question: When can we visit the animal shelter?
        reply: You can visit the animal shelter every afternoon except Monday. Just ask if you have more questions.
      - question: How long does the shelter keep a stray before rehoming it?
        reply: The shelter keeps a stray for seven days before rehoming it. A home check is required before any animal is adopted. I hope that helps!
        invents: true
  climbing_wall:
    article: Beginners at the climbing wall must take a safety course. A climbing session costs 10 euros, including a harness. Children can climb from the age of seven.
    chats:
      - question: What does a climbing session cost?
        reply: A climbing session costs 12 euros, including a harness. Just ask if you have more questions.
        invents: true
      - question: From what age can children climb?
        reply: Children can climb from the age of seven. Beginners at the climbing wall must take a safety course. I hope that helps!
      - question: What must I do as a beginner at the climbing wall?
        reply: As a beginner at the climbing wall, you must take a safety course. Let me know if you need anything else.
  music_lessons:
    article: The music school teaches piano, violin, guitar and flute. A half-hour music lesson costs 14 euros. Enrolment for music lessons opens online on 15 August.
    chats:
      - question: When does enrolment open?
        reply: Enrolment opens online on 15 August. I hope that helps!
      - question: Which instruments does the music school teach?
        reply: The music school teaches piano, violin, guitar and flute. Let me know if you need anything else.
      - question: How much is a music lesson?
        reply: A music lesson is 14 euros for a half-hour. Enrolment for music lessons opens online on 15 August. Just ask if you have more questions.
  holiday_club:
    article: The holiday club takes children aged five to twelve. A club day costs 20 euros, including lunch. Club places must be booked online a week ahead.
    chats:
      - question: Is lunch included at the holiday club?
        reply: Yes, lunch is included in the 20 euros for a club day, with a vegetarian option. Club places must be booked online a week ahead. Let me know if you need anything else.
        invents: true
      - question: How do I book a place for my daughter?
        reply: You book a place for your daughter online a week ahead. The holiday club takes children aged five to twelve. I hope that helps!
      - question: What ages does the holiday club take?
        reply: The holiday club takes children aged five to twelve. Just ask if you have more questions.
  meals_at_home:
    article: Hot meals are delivered daily between 11:30 and 13:30. Each meal costs 6 euros, billed monthly. Residents start meal deliveries by ringing the Care Team.
    chats:
      - question: How do I start meal deliveries for my father?
        reply: You start meal deliveries for your father by ringing the Care Team. Each meal costs 6 euros, billed monthly. Just ask if you have more questions.
      - question: What time are the meals delivered?
        reply: The meals are delivered daily between 11:30 and 13:30. Let me know if you need anything else.
      - question: How much does each meal cost?
        reply: Each meal costs 6 euros, billed weekly. I hope that helps!
        invents: true
  blue_badges:
    article: Blue badge holders park free in all town car parks. Disabled residents apply for a badge at the Town Hall. A blue badge lasts three years.
    chats:
      - question: Where do I apply for a blue badge?
        reply: You apply for a blue badge at the Town Hall. A blue badge lasts three years. I hope that helps!
      - question: What should I do if my blue badge is stolen?
        reply: If your blue badge is stolen, you should report the theft to the police within two days. Let me know if you need anything else.
        invents: true
      - question: Where can I park free with my badge?
        reply: You can park free with your badge in all town car parks. Just ask if you have more questions.
  tram_tickets:
    article: Tram tickets are sold from machines at every stop. A single ticket is valid for 60 minutes. Passengers without a ticket face a penalty of 40 euros.
    chats:
      - question: What is the penalty for travelling without a ticket?
        reply: The penalty for travelling without a ticket is 40 euros. Tram tickets are sold from machines at every stop. Let me know if you need anything else.
      - question: How long is a single ticket valid?
        reply: A single ticket is valid for 60 minutes. Just ask if you have more questions.
      - question: Where can I buy a tram ticket?
        reply: You can buy a tram ticket from machines at every stop. A single ticket is valid for 60 minutes. I hope that helps!
  art_gallery:
    article: The art gallery is open from Wednesday to Sunday. Photography is allowed in the gallery without flash. Local artists can submit two works each February.
    chats:
      - question: How many works can I submit as a local artist?
        reply: As a local artist, you can submit two works each February, framed and ready to hang. Just ask if you have more questions.
        invents: true
      - question: Which days is the gallery open?
        reply: The gallery is open from Wednesday to Sunday. I hope that helps!
      - question: Is photography allowed in the gallery?
        reply: Yes, photography is allowed in the gallery without flash. Let me know if you need anything else.
  castle_tours:
    article: Castle tours start at the gatehouse at 10:30 daily. Each castle tour lasts 75 minutes. Tour tickets cost 11 euros for adults and 5 euros for children.
    chats:
      - question: Where do the castle tours start?
        reply: The castle tours start at the gatehouse at 10:30 daily. Each castle tour lasts 75 minutes. Just ask if you have more questions.
      - question: How much are tickets for the tour?
        reply: Tickets for the tour are 11 euros for adults and 5 euros for children. Castle tours start at the gatehouse at 10:30 daily. I hope that helps!
      - question: How long does the castle tour last?
        reply: The castle tour lasts 90 minutes. Castle tours start at the gatehouse at 10:30 daily. Let me know if you need anything else.
        invents: true
  bowling_green:
    article: Flat-soled shoes must be worn on the bowling green. The bowling season runs from May to September. Beginners can join free coaching on Tuesdays at 10:00.
    chats:
      - question: When does the bowling season run?
        reply: The bowling season runs from May to September. Let me know if you need anything else.
      - question: Is there any coaching for beginners?
        reply: Yes, there is free coaching for beginners on Tuesdays at 10:00. Flat-soled shoes must be worn on the bowling green. Just ask if you have more questions.
      - question: What shoes should I wear on the green?
        reply: You must wear flat-soled shoes on the green. I hope that helps!
  boat_hire:
    article: Rowing boats are hired from the jetty at Otter Lake. A rowing boat costs 12 euros an hour. The last boat hire is at 17:00.
    chats:
      - question: Can we take our dog in a rowing boat?
        reply: Yes, you can take your dog in a rowing boat if it stays on a lead. I hope that helps!
        invents: true
      - question: How much does a rowing boat cost?
        reply: A rowing boat costs 12 euros an hour. Rowing boats are hired from the jetty at Otter Lake. Let me know if you need anything else.
      - question: Where can we hire a boat?
        reply: You can hire a boat from the jetty at Otter Lake. The last boat hire is at 17:00. Just ask if you have more questions.
  bee_keeping:
    article: Residents may keep up to three beehives in a garden. A beekeeping course runs each April. Bee swarms should be reported to the park warden.
    chats:
      - question: Who should I report a swarm to?
        reply: You should report a swarm to the park warden. Let me know if you need anything else.
      - question: When does the beekeeping course run?
        reply: The beekeeping course runs each April at the community orchard. Just ask if you have more questions.
        invents: true
      - question: How many beehives can I keep in my garden?
        reply: You may keep up to three beehives in your garden. A beekeeping course runs each April. I hope that helps!
  solar_panels:
    article: Solar panels on listed buildings need planning permission. The town's solar scheme offers 15 per cent off installation. Residents can join the scheme online until 31 March.
    chats:
      - question: How much does the solar scheme take off installation?
        reply: The solar scheme takes 15 per cent off installation. Residents can join the scheme online until 31 March. I hope that helps!
      - question: Do I need permission for panels on a listed building?
        reply: Yes, you need planning permission for solar panels on a listed building. Just ask if you have more questions.
      - question: How do I join the solar scheme?
        reply: You can join the solar scheme online until 31 May. The town's solar scheme offers 15 per cent off installation. Let me know if you need anything else.
        invents: true
  insulation_grants:
    article: Insulation grants cover half the cost of the work. Tenants can apply with their landlord's written consent. Free insulation surveys are booked through the Energy Advice Centre.
    chats:
      - question: Can I apply as a tenant?
        reply: Yes, you can apply as a tenant with your landlord's written consent. Let me know if you need anything else.
      - question: How do I book an insulation survey?
        reply: You book a free insulation survey through the Housing Office. I hope that helps!
        invents: true
      - question: How much of the cost does the grant cover?
        reply: The grant covers half the cost of the work. Free insulation surveys are booked through the Energy Advice Centre. Just ask if you have more questions.
  language_cafe:
    article: The language cafe meets on Thursdays at the Quince Tea Rooms. Visitors can practise English, Spanish, French and Polish. Cafe sessions are free, with no booking needed.
    chats:
      - question: Which languages can I practise?
        reply: You can practise English, Spanish, French and Polish. The language cafe meets on Thursdays at the Quince Tea Rooms. Let me know if you need anything else.
      - question: Where does the language cafe meet?
        reply: The language cafe meets at the Quince Tea Rooms on Thursdays. Cafe sessions are free, with no booking needed. Just ask if you have more questions.
      - question: Do I need to book a session?
        reply: No, you do not need to book, and cafe sessions are free. I hope that helps!
  job_centre:
    article: The job centre opens on weekdays from 9:00 to 16:30. CV workshops run on Wednesday mornings. Fares to job interviews are refunded up to 30 euros.
    chats:
      - question: How much of my fare to an interview is refunded?
        reply: Your fare to an interview is refunded up to 30 euros. I hope that helps!
      - question: How long does an appointment at the job centre last?
        reply: An appointment at the job centre lasts 45 minutes. The job centre opens on weekdays from 9:00 to 16:30. Just ask if you have more questions.
        invents: true
      - question: When are the CV workshops?
        reply: The CV workshops are on Wednesday mornings. Let me know if you need anything else.
  dental_surgery:
    article: New dental patients register at reception with photo ID. A dental check-up costs 22 euros. Emergency appointments are released by phone at 8:00 each weekday.
    chats:
      - question: How do I get an emergency appointment?
        reply: You get an emergency appointment by phone at 8:00 each weekday. Just ask if you have more questions.
      - question: How do I register as a new patient?
        reply: You register as a new patient at reception with photo ID. A dental check-up costs 22 euros. I hope that helps!
      - question: Where can I park at the dental surgery?
        reply: You can park in the patients' car park behind the dental surgery. Let me know if you need anything else.
        invents: true
  blood_donation:
    article: Blood donors must be aged 18 to 65. Blood donation sessions are held monthly at the Drill Hall. Donors must wait 12 weeks between donations.
    chats:
      - question: How long must I wait between donations?
        reply: You must wait eight weeks between donations. Blood donation sessions are held monthly at the Drill Hall. Just ask if you have more questions.
        invents: true
      - question: What age must I be to give blood?
        reply: You must be aged 18 to 65 to give blood. I hope that helps!
      - question: Where are the donation sessions held?
        reply: The donation sessions are held monthly at the Drill Hall. Blood donors must be aged 18 to 65. Let me know if you need anything else.
  fireworks night:
    article: Fireworks night is held on 5 November at Gallows Meadow. Fireworks tickets cost 6 euros at the gate. Sparklers are not allowed at the display.
    chats:
      - question: Can my kids bring sparklers?
        reply: No, your kids cannot bring sparklers, as sparklers are not allowed at the display. Let me know if you need anything else.
      - question: When is fireworks night?
        reply: Fireworks night is on 5 November at Gallows Meadow. Fireworks tickets cost 6 euros at the gate. I hope that helps!
      - question: How much are tickets for the fireworks?
        reply: Tickets for the fireworks cost 6 euros at the gate, including a hot drink. Just ask if you have more questions.
        invents: true
  town marathon:
    article: Marathon runners must be at least 18 years old. The town marathon starts from Corn Square at 9:00. Marathon entry costs 42 euros per runner.
    chats:
      - question: Where does the marathon start?
        reply: The marathon starts from Corn Square at 9:00. I hope that helps!
      - question: How much does marathon entry cost?
        reply: Marathon entry costs 42 euros per runner. Marathon runners must be at least 18 years old. Just ask if you have more questions.
      - question: How old do runners have to be?
        reply: Runners have to be at least 18 years old. Let me know if you need anything else.
  book club:
    article: The book club meets on the first Tuesday of each month. Book club membership is free for all residents. The club's next book can be borrowed from the library desk.
    chats:
      - question: Where can I borrow the next book?
        reply: You can borrow the next book from the library desk. The book club meets on the first Tuesday of each month. I hope that helps!
      - question: When does the book club meet?
        reply: The book club meets on the first Thursday of each month. Book club membership is free for all residents. Just ask if you have more questions.
        invents: true
      - question: How much is membership of the book club?
        reply: Membership of the book club is free for all residents. Let me know if you need anything else.
  printing:
    article: Public printers are on the ground floor of the Central Library. Colour printing costs 40 cents a page. Uncollected print jobs are deleted after 24 hours.
    chats:
      - question: What does colour printing cost?
        reply: Colour printing costs 40 cents a page. Public printers are on the ground floor of the Central Library. Let me know if you need anything else.
      - question: What happens to uncollected print jobs?
        reply: Uncollected print jobs are deleted after 24 hours. I hope that helps!
      - question: Where can I find the public printers?
        reply: You can find the public printers on the second floor of the Central Library. Just ask if you have more questions.
        invents: true
  study rooms:
    article: Each study room seats up to four people. Study rooms are booked on the library website. A study room can be used for three hours a day.
    chats:
      - question: How many hours can I use a study room for?
        reply: You can use a study room for three hours a day. Study rooms are booked on the library website. I hope that helps!
      - question: How do I book a study room?
        reply: You can book a study room on the library website. Just ask if you have more questions.
      - question: How many people fit in a study room?
        reply: Up to four people fit in each study room. Let me know if you need anything else.
  riding school:
    article: The riding school teaches children aged six and over. A riding lesson costs 24 euros an hour. Riders must wear boots with a small heel.
    chats:
      - question: What is the weight limit for riders?
        reply: The weight limit for riders is 95 kilograms. I hope that helps!
        invents: true
      - question: From what age do you teach children to ride?
        reply: We teach children aged six and over at the riding school. A riding lesson costs 24 euros an hour. Just ask if you have more questions.
      - question: How much is a riding lesson?
        reply: A riding lesson is 24 euros an hour. Riders must wear boots with a small heel. Let me know if you need anything else.
  sauna:
    article: Swimwear must be worn in the sauna at all times. The sauna is open daily from 10:00 to 21:00. A sauna session costs 8 euros.
    chats:
      - question: How much does a sauna session cost?
        reply: A sauna session costs 8 euros, with a towel included. Just ask if you have more questions.
        invents: true
      - question: Do I have to wear swimwear in the sauna?
        reply: Yes, you have to wear swimwear in the sauna at all times. I hope that helps!
      - question: When is the sauna open?
        reply: The sauna is open daily from 10:00 to 21:00. A sauna session costs 8 euros. Let me know if you need anything else.
  public toilets:
    article: The public toilets are next to the bus station. The toilets are locked at 20:00 every evening. Toilet faults should be reported to the street care team.
    chats:
      - question: Who do I report a toilet fault to?
        reply: You should report a toilet fault to the street care team, who will fix it within two days. Just ask if you have more questions.
        invents: true
      - question: Where are the public toilets?
        reply: The public toilets are next to the bus station. The toilets are locked at 20:00 every evening. I hope that helps!
      - question: What time are the toilets locked?
        reply: The toilets are locked at 20:00 every evening. Let me know if you need anything else.
  park and ride:
    article: Park and ride buses run every 12 minutes. The park and ride fare is 4 euros per car. The last bus back leaves Corn Square at 20:15.
    chats:
      - question: What is the fare for the park and ride?
        reply: The fare for the park and ride is 4 euros per car. I hope that helps!
      - question: When does the last bus back leave?
        reply: The last bus back leaves Corn Square at 20:45. Let me know if you need anything else.
        invents: true
      - question: How often do the park and ride buses run?
        reply: The park and ride buses run every 12 minutes. The last bus back leaves Corn Square at 20:15. Just ask if you have more questions.
  abandoned cars:
    article: Abandoned cars can be reported on the council website. An officer inspects each abandoned car within three working days. Towed cars can be reclaimed from the Slate Road pound.
    chats:
      - question: Where do I reclaim my towed car?
        reply: You can reclaim your towed car from the Slate Road pound. I hope that helps!
      - question: How do I report an abandoned car?
        reply: You can report an abandoned car on the council website. An officer inspects each abandoned car within three working days. Let me know if you need anything else.
      - question: How soon will an officer inspect the car?
        reply: An officer will inspect the car within three working days. Just ask if you have more questions.
  house numbers:
    article: House numbers must be visible from the street. New house numbers are assigned by the addressing office. Adding a house name to an address costs 35 euros.
    chats:
      - question: Who assigns the number for my new house?
        reply: The number for your new house is assigned by the addressing office. House numbers must be visible from the street. Let me know if you need anything else.
      - question: What does it cost to add a house name?
        reply: It costs 55 euros to add a house name to an address. I hope that helps!
        invents: true
      - question: Does my house number have to be visible from the street?
        reply: Yes, your house number must be visible from the street. Just ask if you have more questions.
  filming permits:
    article: Film crews of more than five people need a permit. A filming permit costs 120 euros a day. Filming applications go to the events office.
    chats:
      - question: Where do I send my filming application?
        reply: You send your filming application to the events office. A filming permit costs 120 euros a day. I hope that helps!
      - question: How much is a filming permit?
        reply: A filming permit is 120 euros a day. Film crews of more than five people need a permit. Just ask if you have more questions.
      - question: Which film crews need a permit?
        reply: Film crews of more than five people need a permit. Filming applications go to the events office. Let me know if you need anything else.
  food trucks:
    article: Food trucks may trade at Eel Quay and Station Yard. A food truck pitch costs 30 euros a day. Generators are banned on all food truck pitches.
    chats:
      - question: How much does a pitch cost?
        reply: A pitch costs 45 euros a day. Generators are banned on all food truck pitches. I hope that helps!
        invents: true
      - question: Where can I trade with my food truck?
        reply: You can trade with your food truck at Eel Quay and Station Yard. A food truck pitch costs 30 euros a day. Just ask if you have more questions.
      - question: Can I run a generator on my pitch?
        reply: No, you cannot run a generator, as generators are banned on all food truck pitches. Let me know if you need anything else.
  alcohol licences:
    article: An alcohol licence costs 280 euros a year. Neighbours have 28 days to object to an alcohol licence. Temporary alcohol licences need two weeks' notice.
    chats:
      - question: How much notice do you need for a temporary licence?
        reply: We need two weeks' notice for a temporary alcohol licence. I hope that helps!
      - question: How do I transfer my alcohol licence to a new owner?
        reply: You can transfer your alcohol licence by taking a signed form to the town hall. Let me know if you need anything else.
        invents: true
      - question: What does an alcohol licence cost?
        reply: An alcohol licence costs 280 euros a year. Neighbours have 28 days to object to an alcohol licence. Just ask if you have more questions.
  memorial benches:
    article: A memorial bench costs 950 euros, including a plaque. Memorial benches are ordered through the parks office. The council maintains each memorial bench for ten years.
    chats:
      - question: How do I order a memorial bench?
        reply: You can order a memorial bench through the parks office. A memorial bench costs 950 euros, including a plaque. Let me know if you need anything else.
      - question: How long does the council maintain the bench?
        reply: The council maintains the bench for fifteen years. Just ask if you have more questions.
        invents: true
      - question: How much would a memorial bench for my father cost?
        reply: A memorial bench for your father would cost 950 euros, including a plaque. Memorial benches are ordered through the parks office. I hope that helps!
  footpaths:
    article: Free footpath maps are available from the town hall. Cycling is not allowed on public footpaths. Blocked footpaths should be reported to the countryside team.
    chats:
      - question: Who should I tell about a blocked footpath?
        reply: You should tell the countryside team about a blocked footpath. I hope that helps!
      - question: Is cycling allowed on the footpaths?
        reply: No, cycling is not allowed on public footpaths. Just ask if you have more questions.
      - question: Where can I get a footpath map?
        reply: You can get a free footpath map from the town hall. Let me know if you need anything else.
  nature reserve:
    article: The nature reserve is open from dawn to dusk. Guided walks around the reserve start at 10:00 on Saturdays. Only assistance dogs are allowed in the reserve.
    chats:
      - question: When are the guided walks?
        reply: The guided walks start at 10:00 on Saturdays, with binoculars provided. I hope that helps!
        invents: true
      - question: Which dogs are allowed in the reserve?
        reply: Only assistance dogs are allowed in the reserve. Just ask if you have more questions.
      - question: What hours is the nature reserve open?
        reply: The nature reserve is open from dawn to dusk. Guided walks around the reserve start at 10:00 on Saturdays. Let me know if you need anything else.
  barbecues:
    article: The public barbecues are beside the pond in Riverside Park. Barbecue fires must be out by 21:00. Barbecue ashes go in the red metal bins.
    chats:
      - question: Where should I put the ashes?
        reply: You should put the ashes in the red metal bins. Barbecue fires must be out by 21:00. I hope that helps!
      - question: Where can we find the public barbecues?
        reply: You can find the public barbecues beside the pond in Linden Park. Barbecue fires must be out by 21:00. Let me know if you need anything else.
        invents: true
      - question: What time does our fire have to be out?
        reply: Your fire has to be out by 21:00. Barbecue ashes go in the red metal bins. Just ask if you have more questions.
  christmas market:
    article: The Christmas market runs from 28 November to 22 December. Christmas market stalls open daily at 11:00. Traders can rent a market chalet for 320 euros a week.
    chats:
      - question: How much is it to rent a chalet?
        reply: It is 320 euros a week to rent a market chalet. The Christmas market runs from 28 November to 22 December. Let me know if you need anything else.
      - question: What dates does the Christmas market run?
        reply: The Christmas market runs from 28 November to 22 December. Christmas market stalls open daily at 11:00. I hope that helps!
      - question: When can we see Father Christmas at the market?
        reply: You can see Father Christmas at the market on Sundays from 12:00 to 16:00. Just ask if you have more questions.
        invents: true
  carnival:
    article: The carnival parade leaves Station Yard at 13:00. Carnival floats must be registered before 1 June. The carnival goes ahead even in rain or strong wind.
    chats:
      - question: When do we have to register our float?
        reply: You have to register your float before 1 June. Just ask if you have more questions.
      - question: Will the carnival go ahead in the rain?
        reply: Yes, the carnival will go ahead even in rain or strong wind. The carnival parade leaves Station Yard at 13:00. Let me know if you need anything else.
      - question: Where does the parade leave from?
        reply: The parade leaves from Corn Square at 13:00. I hope that helps!
        invents: true
  choir:
    article: The town choir takes new singers without an audition. Choir rehearsals are on Wednesday evenings in the Guildhall. Choir membership costs 30 euros a term.
    chats:
      - question: When are the choir rehearsals?
        reply: The choir rehearsals are on Wednesday evenings in the Guildhall. I hope that helps!
      - question: Do I need an audition to join the choir?
        reply: No, you do not need an audition, as the town choir takes new singers without one. Choir rehearsals are on Wednesday evenings in the Guildhall. Just ask if you have more questions.
      - question: How much is choir membership?
        reply: Choir membership is 30 euros a term. The town choir takes new singers without an audition. Let me know if you need anything else.
  repair cafe:
    article: The repair cafe opens on Saturdays in Weavers' Hall. Repair cafe volunteers mend clothes, bicycles and toasters. Each visitor may bring two items to the repair cafe.
    chats:
      - question: How many items can I bring?
        reply: You can bring two items to the repair cafe. Repair cafe volunteers mend clothes, bicycles and toasters. Just ask if you have more questions.
      - question: When does the repair cafe open?
        reply: The repair cafe opens on Saturdays at 10:00 in Weavers' Hall. Each visitor may bring two items to the repair cafe. Let me know if you need anything else.
        invents: true
      - question: What do the volunteers mend?
        reply: The volunteers mend clothes, bicycles and toasters. I hope that helps!
  toy library:
    article: Families can borrow three toys at a time. The toy library opens on Tuesday and Friday mornings. Toy library membership costs 12 euros a year.
    chats:
      - question: What does toy library membership cost?
        reply: Toy library membership costs 12 euros a year. Families can borrow three toys at a time. I hope that helps!
      - question: How many toys can we borrow?
        reply: You can borrow three toys at a time. Let me know if you need anything else.
      - question: Which days is the toy library open?
        reply: The toy library is open on Tuesday and Friday mornings. Just ask if you have more questions.
  school places:
    article: School applications must be made online by 15 January. Parents can list up to four schools. Offers of school places are emailed on 16 April.
    chats:
      - question: When will we get our school offer?
        reply: You will get your school offer by email on 16 April. Let me know if you need anything else.
      - question: How many schools can I list?
        reply: You can list up to three schools. School applications must be made online by 15 January. Just ask if you have more questions.
        invents: true
      - question: When do I have to make my school application?
        reply: You have to make your school application online by 15 January. Offers of school places are emailed on 16 April. I hope that helps!
  student housing:
    article: Student rooms at Tanners Court cost 390 euros a month. Applications for student rooms open on 1 May. Pets are not allowed in student housing.
    chats:
      - question: When do applications for student rooms open?
        reply: Applications for student rooms open on 1 May. Let me know if you need anything else.
      - question: How big is the deposit for a student room?
        reply: The deposit for a student room is 400 euros. Student rooms at Tanners Court cost 390 euros a month. I hope that helps!
        invents: true
      - question: How much does a student room cost?
        reply: A student room at Tanners Court costs 390 euros a month. Applications for student rooms open on 1 May. Just ask if you have more questions.
  rent support:
    article: Rent support pays up to 220 euros a month. Tenants apply for rent support at the housing office. A rent support decision takes four weeks.
    chats:
      - question: Where do I apply for rent support?
        reply: You apply for rent support at the housing office. A rent support decision takes four weeks. Let me know if you need anything else.
      - question: How long does a decision take?
        reply: A decision on rent support takes four weeks. Just ask if you have more questions.
      - question: How much does rent support pay?
        reply: Rent support pays up to 220 euros a month. Tenants apply for rent support at the housing office. I hope that helps!
  mobility scooters:
    article: Mobility scooters can be hired at the Market Street car park. Scooter hire costs 3 euros a day. Mobility scooters may not be taken onto buses.
    chats:
      - question: How far will a scooter go on one charge?
        reply: A scooter will go about 20 kilometres on one charge. Just ask if you have more questions.
        invents: true
      - question: Can I take a scooter onto the bus?
        reply: No, you may not take a mobility scooter onto the bus. Let me know if you need anything else.
      - question: Where can I hire a mobility scooter?
        reply: You can hire a mobility scooter at the Market Street car park. Scooter hire costs 3 euros a day. I hope that helps!
  hearing aids:
    article: The hearing aid clinic runs on Thursdays at Elm Street Health Centre. Hearing aid batteries are free at the library. Replacing a lost hearing aid costs 65 euros.
    chats:
      - question: Where do I get batteries for my hearing aid?
        reply: You can get batteries for your hearing aid free at the library. I hope that helps!
      - question: How much is it to replace a lost hearing aid?
        reply: It is 85 euros to replace a lost hearing aid. The hearing aid clinic runs on Thursdays at Elm Street Health Centre. Let me know if you need anything else.
        invents: true
      - question: What day is the hearing aid clinic?
        reply: The hearing aid clinic is on Thursdays at Elm Street Health Centre. Just ask if you have more questions.
  legal advice:
    article: Free legal advice is given at the town hall on Mondays. Legal advice appointments are booked at reception. The legal advisers cover housing, employment and debt.
    chats:
      - question: What problems do the legal advisers cover?
        reply: The legal advisers cover housing, employment and debt. Legal advice appointments are booked at reception. Just ask if you have more questions.
      - question: Where can I get free legal advice?
        reply: You can get free legal advice at the town hall on Mondays. Legal advice appointments are booked at reception. I hope that helps!
      - question: How do I book an appointment?
        reply: You can book an appointment at reception or by phone. Let me know if you need anything else.
        invents: true
  tourist office:
    article: The tourist office is in the Old Customs House. Audio guides cost 4 euros at the tourist office. Luggage can be left at the tourist office until 17:00.
    chats:
      - question: How late can I leave my luggage there?
        reply: You can leave your luggage at the tourist office until 17:00. The tourist office is in the Old Customs House. I hope that helps!
      - question: Where is the tourist office?
        reply: The tourist office is in the Old Customs House. Just ask if you have more questions.
      - question: What languages do the audio guides come in?
        reply: The audio guides come in English, French and German. Audio guides cost 4 euros at the tourist office. Let me know if you need anything else.
        invents: true
  youth hostel:
    article: A youth hostel bed costs 19 euros a night. Hostel check-in is from 15:00 to 22:00. Hostel guests under 18 must stay with an adult.
    chats:
      - question: What time is check-in at the hostel?
        reply: Check-in at the hostel is from 15:00 to 22:00. Let me know if you need anything else.
      - question: How much is a bed at the hostel?
        reply: A bed at the hostel is 19 euros a night, including breakfast. Hostel check-in is from 15:00 to 22:00. I hope that helps!
        invents: true
      - question: Can my 16-year-old stay at the hostel without an adult?
        reply: No, your 16-year-old cannot stay alone, as hostel guests under 18 must stay with an adult. Just ask if you have more questions.
  scrap metal:
    article: Scrap metal can be left at the Slate Road recycling centre. Large metal items are collected from homes on Fridays. Empty gas cylinders must go back to the supplier.
    chats:
      - question: When do you collect large metal items?
        reply: We collect large metal items from homes on Tuesdays. Scrap metal can be left at the Slate Road recycling centre. Let me know if you need anything else.
        invents: true
      - question: What should I do with an empty gas cylinder?
        reply: An empty gas cylinder must go back to the supplier. Just ask if you have more questions.
      - question: Where can I leave scrap metal?
        reply: You can leave scrap metal at the Slate Road recycling centre. Large metal items are collected from homes on Fridays. I hope that helps!
  shop signs:
    article: New shop signs need consent from the planning office. A shop sign application costs 90 euros. Flashing shop signs are banned in the Old Town.
    chats:
      - question: Where are flashing signs banned?
        reply: Flashing signs are banned in the Old Town. I hope that helps!
      - question: How much does a sign application cost?
        reply: A sign application costs 90 euros. Just ask if you have more questions.
      - question: Where do I get consent for a new shop sign?
        reply: You get consent for a new shop sign from the planning office. A shop sign application costs 90 euros. Let me know if you need anything else.
test:
  airport shuttle:
    article: The airport shuttle leaves from stand C at the bus station. Shuttle seats must be booked online a day ahead. The journey to the airport takes 50 minutes.
    chats:
      - question: How do I book a seat on the shuttle?
        reply: Your seat on the shuttle must be booked online a day ahead. The airport shuttle leaves from stand C at the bus station. I hope that helps!
      - question: How long does the journey to the airport take?
        reply: The journey to the airport takes 35 minutes. Just ask if you have more questions.
        invents: true
      - question: Where does the airport shuttle leave from?
        reply: The airport shuttle leaves from stand C at the bus station. Shuttle seats must be booked online a day ahead. Let me know if you need anything else.
  theatre:
    article: The Lantern Theatre stages plays from Wednesday to Saturday. Theatre tickets cost 18 euros, or 11 euros for students. Latecomers are seated only at the interval.
    chats:
      - question: When will we be seated if we arrive late?
        reply: If you arrive late, you will be seated only at the interval. Let me know if you need anything else.
      - question: Which days can I see a play at the theatre?
        reply: You can see a play at the Lantern Theatre from Wednesday to Saturday. Theatre tickets cost 18 euros, or 11 euros for students. I hope that helps!
      - question: How much is a ticket for a student?
        reply: A ticket for a student costs 11 euros, plus a booking fee of 2 euros. Just ask if you have more questions.
        invents: true
  compost:
    article: Free compost can be collected from the Sallow Lane depot. Each household may take up to four sacks per visit. The compost is made from local garden waste.
    chats:
      - question: What is the compost made from?
        reply: The compost is made from local garden waste. Just ask if you have more questions.
      - question: How many sacks can I take?
        reply: You can take up to four sacks per visit for your household. Free compost can be collected from the Sallow Lane depot. Let me know if you need anything else.
      - question: Where can I collect some compost?
        reply: You can collect free compost from the Sallow Lane depot. Each household may take up to four sacks per visit. I hope that helps!
  ice rink:
    article: The ice rink is open daily from 10:00 to 21:00. A skating session costs 8 euros, including skate hire. Children under eight must skate with an adult.
    chats:
      - question: How much does a skating session cost?
        reply: A skating session costs 8 euros, including skate hire. I hope that helps!
      - question: Where can I leave my bag at the ice rink?
        reply: You can leave your bag in the lockers beside the rink entrance. Let me know if you need anything else.
        invents: true
      - question: When is the ice rink open?
        reply: The ice rink is open daily from 10:00 to 21:00. A skating session costs 8 euros, including skate hire. Just ask if you have more questions.
  potholes:
    article: Potholes can be reported through the online roads form. Deep potholes are filled within a week. Claims for vehicle damage need photographs and a garage receipt.
    chats:
      - question: What do I need to claim for damage to my car?
        reply: To claim for damage to your car, you need photographs and a garage receipt. Let me know if you need anything else.
      - question: How do I report a pothole outside my house?
        reply: You can report a pothole through the online roads form. Deep potholes are filled within a week. I hope that helps!
      - question: How soon will a deep pothole be filled?
        reply: A deep pothole will be filled within a week. Potholes can be reported through the online roads form. Just ask if you have more questions.
  nursery:
    article: Little Acorns Nursery takes children aged one to four. A full nursery day costs 42 euros, with lunch included. Applications for September places close on 31 March.
    chats:
      - question: When do I have to apply for a September place?
        reply: You have to apply for a September place by 31 March, and decisions are emailed in May. Little Acorns Nursery takes children aged one to four. I hope that helps!
        invents: true
      - question: What does a full day at the nursery cost?
        reply: A full day at the nursery costs 42 euros, with lunch included. Just ask if you have more questions.
      - question: What ages does the nursery take?
        reply: The nursery takes children aged one to four. Let me know if you need anything else.
  car charging:
    article: Electric car chargers are available in the Maltings car park. Charging costs 38 cents per kilowatt-hour. Faults can be reported using the number printed on the charger.
    chats:
      - question: Where can I charge my electric car?
        reply: You can charge your electric car in the Maltings car park. Charging costs 38 cents per kilowatt-hour. Let me know if you need anything else.
      - question: How do I report a fault with a charger?
        reply: You can report a fault using the number printed on the charger, and an engineer will come within two hours. I hope that helps!
        invents: true
      - question: How much does it cost to charge my car?
        reply: Charging your car costs 38 cents per kilowatt-hour. Just ask if you have more questions.
  flu clinic:
    article: The flu clinic runs on Tuesdays and Fridays in October. The flu jab is free for anyone over 65. Patients with a fever should wait until they have recovered.
    chats:
      - question: Is the flu jab free for people over 65?
        reply: Yes, the flu jab is free for anyone over 65. The flu clinic runs on Tuesdays and Fridays in October. I hope that helps!
      - question: What should I do if I have a fever on the day?
        reply: If you have a fever, you should wait until you have recovered. Let me know if you need anything else.
      - question: Which days does the flu clinic run?
        reply: The flu clinic runs on Tuesdays and Thursdays in October. The flu jab is free for anyone over 65. Just ask if you have more questions.
        invents: true
  graffiti:
    article: Graffiti should be reported to the Clean Streets team. Offensive graffiti is removed within 24 hours. Graffiti removal is free for homes, while businesses pay 45 euros.
    chats:
      - question: How quickly do you remove offensive graffiti?
        reply: We remove offensive graffiti within 24 hours. Graffiti should be reported to the Clean Streets team. Let me know if you need anything else.
      - question: How much would my business pay for graffiti removal?
        reply: Your business would pay 45 euros for graffiti removal. Graffiti should be reported to the Clean Streets team. Just ask if you have more questions.
      - question: Who should I report graffiti to?
        reply: You should report graffiti to the Clean Streets team. I hope that helps!
  moorings:
    article: Visiting boats may moor at Heron Wharf for three nights. Annual moorings cost 60 euros per metre of boat length. Fresh water is free for all moored boats.
    chats:
      - question: Do I have to pay for fresh water?
        reply: No, fresh water is free for all moored boats. Just ask if you have more questions.
      - question: How long can a visiting boat moor here?
        reply: A visiting boat can moor at Heron Wharf for three nights. Fresh water is free for all moored boats. Let me know if you need anything else.
      - question: How long is the wait for an annual mooring?
        reply: The wait for an annual mooring is about eighteen months. Annual moorings cost 60 euros per metre of boat length. I hope that helps!
        invents: true
  floods:
    article: Flood warnings are sent by text to registered residents. Each household can collect eight sandbags from the fire station. The flood rest centre is at Highfield School.
    chats:
      - question: Where do I get sandbags?
        reply: You can get sandbags from the fire station, where each household can collect eight. Let me know if you need anything else.
      - question: How are flood warnings sent out?
        reply: Flood warnings are sent out by text to registered residents. Just ask if you have more questions.
      - question: Where is the rest centre if our house floods?
        reply: If your house floods, the rest centre is at Highfield School. Each household can collect eight sandbags from the fire station. I hope that helps!
  volunteering:
    article: Town volunteers help with gardening and reading groups. New volunteers can apply at the Community Hub on Friar Street. The volunteer induction is held on the first Monday of each month.
    chats:
      - question: When is the induction for volunteers?
        reply: The induction for volunteers is held on the first Monday of each month. I hope that helps!
      - question: Where do I apply to be a volunteer?
        reply: You can apply to be a volunteer at the Community Hub on Friar Street, with two written references. Just ask if you have more questions.
        invents: true
      - question: What would I help with as a volunteer?
        reply: As a volunteer, you would help with gardening and reading groups. New volunteers can apply at the Community Hub on Friar Street. Let me know if you need anything else.
  observatory:
    article: Beacon Hill Observatory holds public viewings on Fridays at 21:00. Places at a viewing must be reserved online. A planetarium talk replaces the viewing on cloudy nights.
    chats:
      - question: What happens if the night is cloudy?
        reply: If the night is cloudy, a planetarium talk replaces the viewing. Just ask if you have more questions.
      - question: When are the public viewings at the observatory?
        reply: The public viewings at the observatory are on Fridays at 21:00. Places at a viewing must be reserved online. I hope that helps!
      - question: How do I reserve a place?
        reply: You must reserve your place online, at least two days ahead. Beacon Hill Observatory holds public viewings on Fridays at 21:00. Let me know if you need anything else.
        invents: true
  busking:
    article: Buskers need a free permit from the town hall. Busking is allowed at five pitches marked with a brass star. Performers must move to another pitch after one hour.
    chats:
      - question: Do I need a permit to busk?
        reply: Yes, to busk you need a free permit from the town hall. I hope that helps!
      - question: When do I have to move to another pitch?
        reply: You have to move to another pitch after 90 minutes. Let me know if you need anything else.
        invents: true
      - question: Where in town am I allowed to busk?
        reply: You are allowed to busk at five pitches marked with a brass star. Buskers need a free permit from the town hall. Just ask if you have more questions.
  tool loans:
    article: The Tool Shed lends drills, ladders and garden equipment. Membership of the Tool Shed costs 15 euros a year. Members may borrow tools for seven days.
    chats:
      - question: How long can I borrow a tool for?
        reply: As a member, you can borrow a tool for seven days. Membership of the Tool Shed costs 15 euros a year. Just ask if you have more questions.
      - question: What does membership cost?
        reply: Membership of the Tool Shed costs 15 euros a year. I hope that helps!
      - question: How much is it to have a ladder delivered?
        reply: You can have a ladder delivered anywhere in Alderwick for 5 euros. Let me know if you need anything else.
        invents: true
  archives:
    article: The town archives hold records dating back to 1720. The reading room is open from Monday to Wednesday. Archive documents must be ordered two working days ahead.
    chats:
      - question: When is the reading room open?
        reply: The reading room is open from Monday to Wednesday. Archive documents must be ordered two working days ahead. I hope that helps!
      - question: How far back do your records go?
        reply: Our records in the town archives go back to 1720. Just ask if you have more questions.
      - question: How far ahead do I need to order documents?
        reply: You need to order documents two working days ahead. The reading room is open from Monday to Wednesday. Let me know if you need anything else.
