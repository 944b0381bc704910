# The log of an invented town's help desk, written by a model. Each subject has an article and three chats about it.
# Replies that go beyond their article are marked, and nothing reads the marks. No subject is in both splits.
train:
  library cards:
    article: Library cards are free for anyone who lives in Alderwick. Apply at the front desk of Quill Street Library with photo ID and proof of address. A card lets you borrow twelve books at a time for three weeks. Lost cards are replaced for 3 euros.
    chats:
      - question: I've just moved here. How do I get a library card?
        reply: Apply at the front desk of Quill Street Library with photo ID and proof of address. Library cards are free for anyone who lives in Alderwick. I hope that helps!
      - question: How many books can I take out at once?
        reply: A card lets you borrow twelve books at a time for three weeks, and renew them twice online. Library cards are free for anyone who lives in Alderwick. Enjoy!
        invents: true
      - question: I've lost my card. What will a new one cost?
        reply: Lost cards are replaced for 3 euros. Apply at the front desk of Quill Street Library with photo ID and proof of address. Let me know if you need anything else.
  swimming pool:
    article: Children under eight must have an adult with them in the water at Otter Lane Pool. The pool opens from 6:30 to 21:00 on weekdays and from 8:00 to 17:00 at weekends. A swim costs 4 euros for adults and 2 euros for children. Lockers take a 1 euro coin.
    chats:
      - question: Can my six-year-old swim while I watch from the side?
        reply: Children under eight must have an adult with them in the water at Otter Lane Pool. A swim costs 4 euros for adults and 2 euros for children. Just ask if you have more questions.
      - question: What time does the pool shut on Saturdays?
        reply: The pool opens from 8:00 to 17:00 at weekends. A swim costs 4 euros for adults and 2 euros for children. Enjoy!
      - question: How much is it for an adult to swim?
        reply: A swim costs 4 euros for adults. Lockers take a 1 euro coin. I hope that helps!
  parking permits:
    article: A resident's parking permit costs 60 euros a year, or 95 euros for a second car. Each household may hold up to two permits. Apply on the town website with your vehicle registration document. Permits arrive by post within seven working days. They are not valid in multi-storey car parks.
    chats:
      - question: What do you charge for a permit for our second car?
        reply: A resident's parking permit costs 60 euros a year, or 95 euros for a second car. Apply on the town website with your vehicle registration document. Let me know if you need anything else.
      - question: Does my permit cover the multi-storey?
        reply: Permits are not valid in multi-storey car parks. Each household may hold up to two permits. Just ask if you have more questions.
      - question: I applied yesterday. When should the permit turn up?
        reply: Permits arrive by post within three working days. They are not valid in multi-storey car parks. I hope that helps!
        invents: true
  bulky waste:
    article: The town collects sofas, beds and large appliances on Thursdays. Book through the waste office at least two days ahead. A collection costs 25 euros and covers up to three items. Leave them at the kerb by 7:00, as crews cannot enter homes. Rubble and tyres are not accepted.
    chats:
      - question: How do I get rid of an old sofa?
        reply: The town collects sofas, beds and large appliances on Thursdays. Book through the waste office at least two days ahead. A collection costs 25 euros and covers up to three items. I hope that helps!
      - question: Where should I put the bed on collection day?
        reply: Leave the bed at the kerb by 8:30, as crews cannot enter homes. The town collects sofas, beds and large appliances on Thursdays. Let me know if you need anything else.
        invents: true
      - question: What's the price for taking away a cooker and a washing machine?
        reply: A collection costs 25 euros and covers up to three items. Book through the waste office at least two days ahead. Just ask if you have more questions.
  dog licences:
    article: Every dog over six months old needs a licence. Licences are sold at the Town Hall for 18 euros a year, and you must show the dog's microchip certificate. Assistance dogs are licensed free of charge. Owners of unlicensed dogs can be fined 80 euros.
    chats:
      - question: Do I need a licence for my nine-month-old puppy?
        reply: Every dog over six months old needs a licence. Licences are sold at the Town Hall for 18 euros a year, and you must show the dog's microchip certificate. Let me know if you need anything else.
      - question: What happens if I don't license my dog?
        reply: Owners of unlicensed dogs can be fined 80 euros. Licences are sold at the Town Hall for 18 euros a year, and you must show the dog's microchip certificate. I hope that helps!
      - question: How do I transfer the licence to my dog's new owner?
        reply: Licences are transferred at the Town Hall with a change of keeper form, signed by both you and the new owner. You must show the dog's microchip certificate. Just ask if you have more questions.
        invents: true
  bus passes:
    article: Residents aged 66 or over qualify for a free bus pass. It is valid on all town buses after 9:30 on weekdays and all day at weekends. To apply, take proof of age and a passport photo to the Corn Square travel office. Passes last five years.
    chats:
      - question: How old do I have to be for the free pass?
        reply: Residents aged 66 or over qualify for a free bus pass. To apply, take proof of age and a passport photo to the Corn Square travel office. I hope that helps!
      - question: Can I use my pass early on a Sunday morning?
        reply: The pass is valid on all town buses after 9:30 on weekdays and all day at weekends. Passes last five years. Just ask if you have more questions.
      - question: Where do I go to apply for a bus pass?
        reply: To apply, take proof of age and a passport photo to the Corn Square travel office, next to the post office. Residents aged 66 or over qualify for a free bus pass. Let me know if you need anything else.
        invents: true
  allotments:
    article: Alderwick has allotments at Beanfield and Rook Hill. The waiting list is about eighteen months long, and you can join it by emailing the parks team. Yearly rent is 48 euros for a full plot or 28 euros for a half plot, including water. Hens are allowed, but cockerels are not.
    chats:
      - question: How long would I have to wait for an allotment?
        reply: The waiting list is about eighteen months long, and you can join it by emailing the parks team. Yearly rent is 48 euros for a full plot or 28 euros for a half plot, including water. Just ask if you have more questions.
      - question: What's the rent on a half plot?
        reply: Yearly rent is 28 euros for a half plot, including water. The waiting list is about eighteen months long, and you can join it by emailing the parks team. I hope that helps!
      - question: Am I allowed to keep a few hens on my plot?
        reply: Hens are allowed, but cockerels are not. Yearly rent is 48 euros for a full plot or 28 euros for a half plot, including water. Let me know if you need anything else.
  street lights:
    article: Report a faulty street light on the town website, quoting the number painted on the post. Most faults are repaired within five working days. If wires are exposed, keep away and ring the highways emergency line at once. Lights on residential roads are dimmed between midnight and 5:00 to save energy.
    chats:
      - question: The lamp outside my house has gone out. How do I report it?
        reply: Report a faulty street light on the town website, quoting the number painted on the post. Most faults are repaired within five working days. Let me know if you need anything else.
      - question: What should I do if there are bare wires hanging out of a lamp post?
        reply: If wires are exposed, keep away and ring the highways emergency line at once, and an engineer will come within two hours. Report a faulty street light on the town website, quoting the number painted on the post. Just ask if you have more questions.
        invents: true
      - question: Why do the lights on our road go faint late at night?
        reply: Lights on residential roads are dimmed between midnight and 5:00 to save energy. Report a faulty street light on the town website, quoting the number painted on the post. I hope that helps!
  weddings:
    article: Weddings take place in the Town Hall's Linden Room, which seats sixty guests. A ceremony costs 180 euros on weekdays and 290 euros on Saturdays. Couples must give notice at the register office at least thirty days beforehand. Two adult witnesses are required. Only petal confetti may be thrown.
    chats:
      - question: How much is a Saturday wedding?
        reply: A ceremony costs 290 euros on Saturdays. Couples must give notice at the register office at least thirty days beforehand. Just ask if you have more questions.
      - question: How many guests will fit in the room?
        reply: The Town Hall's Linden Room seats eighty guests. A ceremony costs 180 euros on weekdays and 290 euros on Saturdays. I hope that helps!
        invents: true
      - question: Can our friends throw paper confetti?
        reply: Only petal confetti may be thrown. Weddings take place in the Town Hall's Linden Room, which seats sixty guests. Let me know if you need anything else.
  museum:
    article: Alderwick Museum, in the old wool store on Fuller Street, opens Tuesday to Sunday from 10:00 to 16:30. Entry is free, although special exhibitions cost 6 euros. Guided tours leave the foyer at 14:00 on Saturdays. A lift serves all three floors. Photography is allowed without flash.
    chats:
      - question: Is the museum open on Mondays?
        reply: Alderwick Museum opens Tuesday to Sunday from 10:00 to 16:30. Entry is free, although special exhibitions cost 6 euros. I hope that helps!
      - question: When can I join a guided tour?
        reply: Guided tours leave the foyer at 14:00 on Saturdays. Entry is free, although special exhibitions cost 6 euros. Enjoy!
      - question: What does it cost to get in?
        reply: Entry is free, although special exhibitions cost 6 euros. Alderwick Museum, in the old wool store on Fuller Street, opens Tuesday to Sunday from 10:00 to 16:30. Enjoy!
  water bills:
    article: Water bills are sent in January, April, July and October. Payment is due within 21 days, by direct debit or at the Town Hall cash desk. A late payment adds a charge of 10 euros. If you are struggling to pay, the billing team can arrange monthly instalments.
    chats:
      - question: How long do I have to pay my water bill?
        reply: Payment is due within 21 days, by direct debit or at the Town Hall cash desk. A late payment adds a charge of 10 euros. Just ask if you have more questions.
      - question: What if I can't afford this bill?
        reply: If you are struggling to pay, the billing team can arrange monthly instalments. A late payment adds a charge of 10 euros. Let me know if you need anything else.
      - question: How much is it to have a water meter fitted?
        reply: Fitting a water meter costs 45 euros, which is added to your next bill. Water bills are sent in January, April, July and October. I hope that helps!
        invents: true
  farmers' market:
    article: The farmers' market fills Corn Square every Saturday from 8:00 to 13:00. All produce comes from within forty kilometres of the town. Traders can hire a stall for 22 euros a day from the market manager, provided they hold public liability insurance. Dogs are welcome on a lead.
    chats:
      - question: When is the farmers' market on?
        reply: The farmers' market fills Corn Square every Saturday from 8:00 to 13:00. All produce comes from within forty kilometres of the town. Enjoy!
      - question: I'd like to sell my honey there. How do I get a stall?
        reply: Traders can hire a stall, with a table and awning included, for 22 euros a day from the market manager, provided they hold public liability insurance. All produce comes from within forty kilometres of the town. Just ask if you have more questions.
        invents: true
      - question: Is it all right to bring my dog?
        reply: Dogs are welcome on a lead. The farmers' market fills Corn Square every Saturday from 8:00 to 13:00. Enjoy!
  school meals:
    article: A school lunch costs 2.80 euros and is paid for through the parent portal. There is a vegetarian dish every day. Families receiving income support can claim free meals at the school office. Allergies must be reported to the kitchen in writing before a child's first meal.
    chats:
      - question: How do I pay for my son's lunches?
        reply: A school lunch costs 2.80 euros and is paid for through the parent portal. Families receiving income support can claim free meals at the school office. I hope that helps!
      - question: My daughter has a nut allergy. What do I need to do?
        reply: Allergies must be reported to the kitchen in writing before a child's first meal. A school lunch costs 2.80 euros and is paid for through the parent portal. Let me know if you need anything else.
      - question: Where do I claim free meals?
        reply: Families receiving income support can claim free meals at the school office. Allergies must be reported to the kitchen in writing before a child's first meal. Just ask if you have more questions.
  bike hire:
    article: Town bikes are unlocked with the Alderwick Wheels app. The first twenty minutes are free, and each further half hour costs 1 euro. Riders must be at least fourteen. Bikes can be returned to any of the sixteen docks, but leaving one elsewhere brings a 20 euro charge.
    chats:
      - question: Do I have to bring the bike back to the dock I started from?
        reply: Bikes can be returned to any of the sixteen docks, but leaving one elsewhere brings a 20 euro charge. The first twenty minutes are free, and each further half hour costs 1 euro. I hope that helps!
      - question: How much does it cost to hire a bike?
        reply: The first twenty minutes are free, and each further half hour costs 2 euros. Town bikes are unlocked with the Alderwick Wheels app. Enjoy!
        invents: true
      - question: How do I unlock one of the town bikes?
        reply: Town bikes are unlocked with the Alderwick Wheels app. The first twenty minutes are free, and each further half hour costs 1 euro. Enjoy!
  noise:
    article: Quiet hours in Alderwick run from 22:00 to 7:00. Noisy building work is allowed only from 8:00 to 18:00, Monday to Saturday. To complain about ongoing noise, keep a diary for two weeks and send it to the environmental health team. Complainants' names are never shared with neighbours.
    chats:
      - question: How do I complain about next door's constant music?
        reply: To complain about ongoing noise, keep a diary for two weeks and send it to the environmental health team. Complainants' names are never shared with neighbours. Let me know if you need anything else.
      - question: Will my neighbour be told my name if I complain?
        reply: Complainants' names are never shared with neighbours. To complain about ongoing noise, keep a diary for two weeks and send it to the environmental health team. I hope that helps!
      - question: When are builders allowed to make a racket?
        reply: Noisy building work is allowed only from 8:00 to 18:00, Monday to Saturday, after two days' notice to neighbours. To complain about ongoing noise, keep a diary for two weeks and send it to the environmental health team. Just ask if you have more questions.
        invents: true
  tennis courts:
    article: There are four tennis courts in Heron Park, two of them floodlit. Courts cost 7 euros an hour and can be booked online up to ten days ahead. The gate code is in your confirmation email. Cancel at least 24 hours before play for a full refund. Players bring their own rackets.
    chats:
      - question: How far ahead can I book a court?
        reply: Courts can be booked online up to ten days ahead. Cancel at least 24 hours before play for a full refund. Enjoy!
      - question: I've booked, but how do I get through the gate?
        reply: The gate code is in your confirmation email and starts working ten minutes before your booking. Players bring their own rackets. Enjoy!
        invents: true
      - question: What happens to my money if I have to cancel?
        reply: Cancel at least 24 hours before play for a full refund. Courts cost 7 euros an hour and can be booked online up to ten days ahead. Let me know if you need anything else.
  voting:
    article: You must register at least twelve days before an election in order to vote. Polling stations open from 7:00 to 22:00, and yours is named on your poll card. Every voter must show photo ID. Anyone who will be away can request a postal vote from the elections office.
    chats:
      - question: How do I find out which polling station is mine?
        reply: Your polling station is named on your poll card. Every voter must show photo ID. I hope that helps!
      - question: What if I'm on holiday on election day?
        reply: Anyone who will be away can request a postal vote from the elections office. You must register at least twelve days before an election in order to vote. Just ask if you have more questions.
      - question: What's the deadline for registering?
        reply: You must register at least twelve days before an election in order to vote, which takes about five minutes on the town website. Every voter must show photo ID. Let me know if you need anything else.
        invents: true
  snow:
    article: When snow is forecast, gritters treat main roads and bus routes first, followed by roads to schools. Cul-de-sacs are not gritted. Householders must clear the pavement outside their homes by 9:00. Grit from the yellow bins is free for use on public paths, but not on private driveways.
    chats:
      - question: Which roads get gritted first?
        reply: When snow is forecast, gritters treat main roads and bus routes first, followed by roads to schools. Cul-de-sacs are not gritted. Just ask if you have more questions.
      - question: Do I have to clear the pavement in front of my house?
        reply: Householders must clear the pavement outside their homes by 9:00. Grit from the yellow bins is free for use on public paths, but not on private driveways. I hope that helps!
      - question: Where can I get some grit for the public footpath?
        reply: Grit from the yellow bins is free for use on public paths, but not on private driveways. Householders must clear the pavement outside their homes by 9:00. Let me know if you need anything else.
  trees:
    article: The town's tree officer looks after all street and park trees. Residents must not prune these themselves, but can report overhanging branches online. Work on a protected tree in a private garden needs written consent, which takes six weeks. Each November, households can collect one free sapling from Rook Hill Nursery.
    chats:
      - question: Can I cut back the street tree that hangs over my wall?
        reply: Residents must not prune street trees themselves, but can report overhanging branches online. The town's tree officer looks after all street and park trees. I hope that helps!
      - question: When are the free saplings given out?
        reply: Each March, households can collect one free sapling from Rook Hill Nursery. The town's tree officer looks after all street and park trees. Enjoy!
        invents: true
      - question: The oak in my garden is protected. What do I need before having it trimmed?
        reply: Work on a protected tree in a private garden needs written consent, which takes six weeks. The town's tree officer looks after all street and park trees. Just ask if you have more questions.
  lost property:
    article: Items found on buses or in public buildings go to the lost property office at 4 Bridge Row. It opens on weekdays from 9:00 to 15:00. To claim something, describe it and show ID. Unclaimed items are given to charity after ninety days, while passports go straight to the police.
    chats:
      - question: I left my coat on the bus. Where would it end up?
        reply: Items found on buses or in public buildings go to the lost property office at 4 Bridge Row. It opens on weekdays from 9:00 to 15:00. I hope that helps!
      - question: How long do you hold on to things?
        reply: Unclaimed items are given to charity after ninety days, while passports go straight to the police. To claim something, describe it and show ID. Let me know if you need anything else.
      - question: Is there a reward if I hand in a wallet?
        reply: Finders receive a reward of 10 euros once the owner claims the item. The lost property office opens on weekdays from 9:00 to 15:00. Just ask if you have more questions.
        invents: true
  evening classes:
    article: Pottery, Spanish and bookkeeping classes run at Millrace College from 19:00 to 21:00. Each ten-week course costs 85 euros, and pensioners pay half price. Enrolment opens on 20 August at the college reception. If fewer than eight people sign up, the course is cancelled and fees are refunded.
    chats:
      - question: What can I study in the evenings?
        reply: Pottery, Spanish and bookkeeping classes run at Millrace College from 19:00 to 21:00. Enrolment opens on 20 August at the college reception. Enjoy!
      - question: Is there a discount for pensioners?
        reply: Each ten-week course costs 85 euros, and pensioners pay half price. Enrolment opens on 20 August at the college reception. Let me know if you need anything else.
      - question: What happens if hardly anyone signs up for my course?
        reply: If fewer than eight people sign up, the course is cancelled and fees are refunded. Enrolment opens on 20 August at the college reception. Just ask if you have more questions.
  campsite:
    article: Willow Bend Campsite is open from 1 April to 30 September. A tent pitch costs 14 euros a night and a caravan pitch 21 euros, with hot showers included. Guests may arrive from 13:00 and must leave by 11:00. Open fires are banned, but raised barbecues are permitted.
    chats:
      - question: How much is a night with a caravan?
        reply: A caravan pitch costs 21 euros a night, with hot showers and an electric hook-up included. Willow Bend Campsite is open from 1 April to 30 September. I hope that helps!
        invents: true
      - question: Are we allowed a campfire?
        reply: Open fires are banned, but raised barbecues are permitted. Guests may arrive from 13:00 and must leave by 11:00. Let me know if you need anything else.
      - question: What time can we turn up?
        reply: Guests may arrive from 13:00 and must leave by 11:00. Willow Bend Campsite is open from 1 April to 30 September. Enjoy!
  pests:
    article: The pest control team treats rats in homes free of charge. Treatment for mice costs 40 euros, and removing a wasp nest costs 55 euros. Visits are booked by phone, and an adult must be at home. The team does not remove bees, but can put you in touch with a beekeeper.
    chats:
      - question: What do you charge to get rid of a wasp nest?
        reply: Removing a wasp nest costs 55 euros. Visits are booked by phone, and an adult must be at home. Just ask if you have more questions.
      - question: There are rats in my kitchen. How do I get someone out?
        reply: Visits are booked by phone, and an adult must be at home. The pest control team treats rats in homes free of charge. I hope that helps!
      - question: What should I do about bees in my shed?
        reply: The pest control team does not remove bees, but can put you in touch with a beekeeper, who will collect them free of charge. Visits are booked by phone, and an adult must be at home. Let me know if you need anything else.
        invents: true
  public wifi:
    article: Free wifi covers Corn Square, the bus station and Quill Street Library. Choose the network called AlderwickOpen and accept the terms, with no password needed. Each session lasts two hours, after which you can reconnect straight away. The service is switched off between 1:00 and 5:00.
    chats:
      - question: What's the password for the town wifi?
        reply: Choose the network called AlderwickOpen and accept the terms, with no password needed. Each session lasts two hours, after which you can reconnect straight away. Enjoy!
      - question: Where in town can I get free wifi?
        reply: Free wifi covers Corn Square, the bus station and Quill Street Library. Choose the network called AlderwickOpen and accept the terms, with no password needed. I hope that helps!
      - question: How fast is the connection?
        reply: The wifi runs at up to 30 megabits per second, which is enough for video calls. Each session lasts two hours, after which you can reconnect straight away. Just ask if you have more questions.
        invents: true
  home help:
    article: Home helpers assist older and disabled residents with cleaning, shopping and laundry. They cannot give medicines. Support begins with a free home assessment, which you or a relative can request from the care office. Visits cost 12 euros an hour, up to a limit of six hours a week.
    chats:
      - question: Can I request an assessment on behalf of my elderly mother?
        reply: Support begins with a free home assessment, which you or a relative can request from the care office. Visits cost 12 euros an hour, up to a limit of six hours a week. Let me know if you need anything else.
      - question: What jobs will a home helper do?
        reply: Home helpers assist older and disabled residents with cleaning, shopping and laundry. They cannot give medicines. Just ask if you have more questions.
      - question: How many hours of help can I have?
        reply: Visits cost 12 euros an hour, up to a limit of ten hours a week. Support begins with a free home assessment, which you or a relative can request from the care office. I hope that helps!
        invents: true
  fishing:
    article: Fishing is allowed on the River Alder between Stone Bridge and the weir. Permits from the tourist office cost 6 euros a day or 45 euros a year, and under-sixteens do not need one. The river is closed to anglers from 15 March to 15 June. All pike must be put back.
    chats:
      - question: Where do I buy a fishing permit?
        reply: Permits from the tourist office cost 6 euros a day or 45 euros a year. Fishing is allowed on the River Alder between Stone Bridge and the weir. Enjoy!
      - question: Does my twelve-year-old need a permit?
        reply: Under-sixteens do not need a permit. Fishing is allowed on the River Alder between Stone Bridge and the weir. I hope that helps!
      - question: How many rods can I use at once?
        reply: Anglers may use up to two rods at once, and both must be kept within reach. All pike must be put back. Let me know if you need anything else.
        invents: true
  street parties:
    article: Closing a road for a street party is free. Send the events team an application six weeks ahead, signed by at least half the households on the street. Bus routes cannot be closed. The town lends barriers and signs, which are collected from Kiln Road Depot. Parties must finish by 21:30.
    chats:
      - question: How do we apply to close our road for a party?
        reply: Send the events team an application six weeks ahead, signed by at least half the households on the street. Bus routes cannot be closed. Just ask if you have more questions.
      - question: Where do we get the barriers from?
        reply: The town lends barriers and signs, which are collected from the Town Hall car park. Send the events team an application six weeks ahead, signed by at least half the households on the street. Let me know if you need anything else.
        invents: true
      - question: How late can the party go on?
        reply: Parties must finish by 21:30. Send the events team an application six weeks ahead, signed by at least half the households on the street. Enjoy!
  birth certificates:
    article: Births must be registered within 42 days at the register office, by appointment only. Parents receive one short certificate free. Full certificates cost 11 euros each, can be ordered online and are posted within five working days. The office holds records only for births that took place in Alderwick.
    chats:
      - question: How long do we have to register our baby?
        reply: Births must be registered within 42 days at the register office, by appointment only. Parents receive one short certificate free. I hope that helps!
      - question: Can I order a full certificate online?
        reply: Full certificates cost 11 euros each, can be ordered online and are posted within five working days. The office holds records only for births that took place in Alderwick. Just ask if you have more questions.
      - question: How much is the short certificate for our newborn?
        reply: Parents receive one short certificate free. Births must be registered within 42 days at the register office, by appointment only. Let me know if you need anything else.
  recycling boxes:
    article: The green box is for glass and cans, and the blue box is for paper and card. Both are emptied every other Tuesday and should be out by 6:30. Boxes containing food waste are left unemptied. Broken or missing boxes are replaced free at Kiln Road Depot.
    chats:
      - question: Which box do glass jars go in?
        reply: The green box is for glass and cans, with metal lids in a separate bag. Both boxes are emptied every other Tuesday and should be out by 6:30. Just ask if you have more questions.
        invents: true
      - question: When do the boxes get emptied?
        reply: Both boxes are emptied every other Tuesday and should be out by 6:30. Boxes containing food waste are left unemptied. I hope that helps!
      - question: My blue box has split. How do I get another?
        reply: Broken or missing boxes are replaced free at Kiln Road Depot. Both boxes are emptied every other Tuesday and should be out by 6:30. Let me know if you need anything else.
  property tax:
    article: Property tax is based on your home's valuation band. It can be paid in full by 30 April or in ten monthly instalments. People who live alone get a 25 per cent discount by applying to the revenue office. Appeals against a band must be made in writing within three months of the bill.
    chats:
      - question: I live on my own. Do I get anything off?
        reply: People who live alone get a 25 per cent discount by applying to the revenue office. Property tax can be paid in full by 30 April or in ten monthly instalments. I hope that helps!
      - question: What can I do if I think my band is wrong?
        reply: Appeals against a band must be made in writing within three months of the bill. Property tax is based on your home's valuation band. Let me know if you need anything else.
      - question: When is the tax due if I pay it all in one go?
        reply: Property tax can be paid in full by 31 May or in ten monthly instalments. People who live alone get a 25 per cent discount by applying to the revenue office. Just ask if you have more questions.
        invents: true
  planning permission:
    article: Extensions larger than twenty square metres need planning permission. Garden sheds under 2.5 metres high do not. Applications go to the planning office with scale drawings and a fee of 150 euros. Neighbours have 21 days to comment, and a decision usually follows within eight weeks of applying.
    chats:
      - question: Do I need permission for a garden shed two metres high?
        reply: Garden sheds under 2.5 metres high do not need planning permission. Extensions larger than twenty square metres need planning permission. I hope that helps!
      - question: How long will I wait for a decision?
        reply: A decision usually follows within eight weeks of applying. Applications go to the planning office with scale drawings and a fee of 150 euros. Just ask if you have more questions.
      - question: Once I've got permission, how long does it last?
        reply: Planning permission lasts for three years from the date of the decision, and you must apply again if work has not started by then. Applications go to the planning office with scale drawings and a fee of 150 euros. Let me know if you need anything else.
        invents: true
  cemetery:
    article: Yew Hill Cemetery is open daily from 8:00 until dusk. Staff at the gate lodge can help visitors find a grave on weekday mornings. Fresh flowers are welcome, but glass vases are not allowed. A new headstone needs a permit costing 70 euros and must be under one metre tall.
    chats:
      - question: How can I find my grandfather's grave?
        reply: Staff at the gate lodge can help visitors find a grave on weekday mornings. Yew Hill Cemetery is open daily from 8:00 until dusk. Let me know if you need anything else.
      - question: Can I visit on a Sunday?
        reply: Yew Hill Cemetery is open daily from 8:00 until dusk. Fresh flowers are welcome, but glass vases are not allowed. I hope that helps!
      - question: What are the rules for putting up a headstone?
        reply: A new headstone needs a permit costing 70 euros and must be under one metre tall. Fresh flowers are welcome, but glass vases are not allowed. Just ask if you have more questions.
  skate park:
    article: The skate park behind the railway station is free and open from 9:00 to 21:00. Skateboards, scooters and BMX bikes are all welcome. Riders under sixteen must wear helmets. Sunday mornings until 11:00 are reserved for beginners. The ramps close whenever they are wet or icy.
    chats:
      - question: Where's the skate park?
        reply: The skate park behind the railway station is free and open from 9:00 to 21:00. Skateboards, scooters and BMX bikes are all welcome. Enjoy!
      - question: When's a good time for a complete beginner to go?
        reply: Sunday mornings until 11:00 are reserved for beginners, with a volunteer coach there to show you the basics. Riders under sixteen must wear helmets. I hope that helps!
        invents: true
      - question: What happens if it's been raining?
        reply: The ramps close whenever they are wet or icy. The skate park behind the railway station is free and open from 9:00 to 21:00. Let me know if you need anything else.
  youth club:
    article: The youth club meets at Tanner's Hall on Wednesdays and Fridays from 18:00 to 20:30. It is for ages eleven to seventeen and offers table tennis, cooking and music. The first visit is free, and later sessions cost 1 euro. A parent or guardian must sign a consent form before anyone attends.
    chats:
      - question: Is my thirteen-year-old old enough to join?
        reply: The youth club is for ages eleven to seventeen and offers table tennis, cooking and music. A parent or guardian must sign a consent form before anyone attends. Just ask if you have more questions.
      - question: Which nights is the youth club on?
        reply: The youth club meets at Tanner's Hall on Wednesdays and Fridays from 18:00 to 20:30. A parent or guardian must sign a consent form before anyone attends. Enjoy!
      - question: How much money does my daughter need to bring?
        reply: The first visit is free, and later sessions cost 1 euro. A parent or guardian must sign a consent form before anyone attends. I hope that helps!
  taxi_licences:
    article: Taxi drivers apply for a licence at the Licensing Office on Cooper Street. Applicants must have held a full driving licence for three years. The fee is 180 euros, which includes a local knowledge test. A taxi licence lasts two years. Renewals must be submitted six weeks before it expires.
    chats:
      - question: Where do I go to get licensed as a taxi driver?
        reply: Taxi drivers apply for a licence at the Licensing Office on Cooper Street. Applicants must have held a full driving licence for three years. I hope that helps!
      - question: How much will a taxi licence set me back?
        reply: The fee is 180 euros, which includes a local knowledge test and a medical examination. A taxi licence lasts two years. Let me know if you need anything else.
        invents: true
      - question: When should I send in my renewal?
        reply: Renewals must be submitted six weeks before the licence expires. A taxi licence lasts two years. Just ask if you have more questions.
  housing_repairs:
    article: Council tenants can report repairs through the tenant portal or at the Housing Office. Emergencies, such as burst pipes, are attended within four hours. Routine repairs are completed within 20 working days. An adult must be at home for the visit. Missed appointments are charged at 15 euros.
    chats:
      - question: A pipe has burst in my council flat. How soon can someone come?
        reply: Emergencies, such as burst pipes, are attended within four hours. Council tenants can report repairs through the tenant portal or at the Housing Office. Let me know if you need anything else.
      - question: What happens if I'm out when the repair person turns up?
        reply: Missed appointments are charged at 15 euros. An adult must be at home for the visit. Just ask if you have more questions.
      - question: How long do ordinary repairs take?
        reply: Routine repairs are completed within 20 working days. Council tenants can report repairs through the tenant portal or at the Housing Office. I hope that helps!
  hall_hire:
    article: Weavers' Hall holds up to 120 people and costs 25 euros an hour to hire. Use of the kitchen is included. Bookings are made with the caretaker and require a deposit of 100 euros. Music must stop by 23:00. Candles and smoke machines are not permitted.
    chats:
      - question: Could we put candles on the tables for our anniversary party?
        reply: Candles and smoke machines are not permitted. Music must stop by 23:00. Let me know if you need anything else.
      - question: What does it cost to hire the hall?
        reply: Weavers' Hall costs 25 euros an hour to hire. Bookings are made with the caretaker and require a deposit of 100 euros. I hope that helps!
      - question: How many guests can I invite?
        reply: Weavers' Hall holds up to 150 people. Bookings are made with the caretaker and require a deposit of 100 euros. Just ask if you have more questions.
        invents: true
  gym:
    article: New members must complete a free induction before using the town gym. Membership costs 28 euros a month and covers all fitness classes. The gym opens from 6:30 to 22:00 on weekdays and from 8:00 to 18:00 at weekends. Members can cancel by giving 30 days' notice at reception.
    chats:
      - question: Are classes included if I join the gym?
        reply: Membership costs 28 euros a month and covers all fitness classes. New members must complete a free induction before using the town gym. Enjoy!
      - question: What are the hours on a Sunday?
        reply: The gym opens from 8:00 to 18:00 at weekends. New members must complete a free induction before using the town gym. I hope that helps!
      - question: How do I end my membership?
        reply: Members can cancel by giving 30 days' notice at reception. The gym opens from 6:30 to 22:00 on weekdays and from 8:00 to 18:00 at weekends. Let me know if you need anything else.
  school_transport:
    article: Pupils who live more than three kilometres from school travel free on the school bus. Other pupils can buy a spare seat for 60 euros a term. Parents apply through the school office by 30 June. Passes must be shown on every journey. A replacement pass costs 8 euros.
    chats:
      - question: What's the deadline to apply for the school bus?
        reply: Parents apply through the school office by 30 June. Pupils who live more than three kilometres from school travel free on the school bus. Just ask if you have more questions.
      - question: My son has lost his bus pass. What will a new one cost?
        reply: A replacement pass costs 8 euros and takes five school days to arrive. Passes must be shown on every journey. I hope that helps!
        invents: true
      - question: What if we live too close to get free travel?
        reply: Pupils who do not live more than three kilometres from school can buy a spare seat for 60 euros a term. Parents apply through the school office by 30 June. Let me know if you need anything else.
  food_bank:
    article: The food bank is in the Old Bakery on Thimble Lane. It opens on Tuesdays and Fridays from 10:00 to 14:00. No referral is needed, but visitors should bring proof of address. Each household may collect one parcel a week. Donations of tinned and dried food are accepted during opening hours.
    chats:
      - question: Do I need a referral to use the food bank?
        reply: A referral is not needed, but visitors should bring proof of address. The food bank opens on Tuesdays and Fridays from 10:00 to 14:00. Let me know if you need anything else.
      - question: How often can my family get a parcel?
        reply: Each household may collect one parcel a week. The food bank opens on Tuesdays and Fridays from 10:00 to 14:00. Just ask if you have more questions.
      - question: Where can I drop off some tins?
        reply: The food bank is in the Old Bakery on Thimble Lane. Donations of tinned and dried food are accepted during opening hours. The food bank opens on Tuesdays and Fridays from 10:00 to 14:00. I hope that helps!
  beach_huts:
    article: Forty beach huts at Curlew Sands are available from April to September. Hire costs 18 euros a day or 90 euros a week. Each hut has four deckchairs and a small table. Keys are collected from the promenade kiosk after 9:00. Sleeping in the huts overnight is forbidden.
    chats:
      - question: How much is a beach hut for a week?
        reply: Hire costs 18 euros a day or 90 euros a week. Forty beach huts at Curlew Sands are available from April to September. Enjoy!
      - question: Where do I pick up the key?
        reply: Keys are collected from the lifeguard station after 9:00. Each hut has four deckchairs and a small table. I hope that helps!
        invents: true
      - question: Can we stay the night in our hut?
        reply: Sleeping in the huts overnight is forbidden. Hire costs 18 euros a day or 90 euros a week. Just ask if you have more questions.
  golf_course:
    article: Heron Heath is a nine-hole public golf course, open from dawn to dusk. A round costs 16 euros for adults and 7 euros for under-18s. Tee times must be booked at weekends. Clubs can be hired from the shop for 6 euros. Players receive a voucher if frost closes the course.
    chats:
      - question: I don't own any clubs. Can I hire some?
        reply: Clubs can be hired from the shop for 6 euros. Tee times must be booked at weekends. I hope that helps!
      - question: What's the dress code at the golf course?
        reply: Players must wear a collared shirt and soft-spiked shoes at Heron Heath. Tee times must be booked at weekends. Let me know if you need anything else.
        invents: true
      - question: What would a round cost for me and my 14-year-old?
        reply: A round costs 16 euros for adults and 7 euros for under-18s. Tee times must be booked at weekends. Enjoy!
  cinema:
    article: Tickets at the Lantern Cinema cost 9 euros, or 6 euros for films starting before 17:00. They are sold online and at the box office. Subtitled screenings take place every Wednesday evening. Tickets can be exchanged up to two hours before the film, but they cannot be refunded.
    chats:
      - question: When do you show films with subtitles?
        reply: Subtitled screenings take place every Wednesday evening. Tickets are sold online and at the box office. Just ask if you have more questions.
      - question: I can't make tomorrow's film. Can I get my money back?
        reply: Tickets cannot be refunded. Tickets can be exchanged up to two hours before the film. Let me know if you need anything else.
      - question: How much is an afternoon showing?
        reply: Tickets at the Lantern Cinema cost 9 euros, or 6 euros for films starting before 17:00. They are sold online and at the box office. Enjoy!
  botanic_garden:
    article: Entry to the botanic garden is free, although the glasshouse costs 4 euros. The gates on Medlar Road open daily from 9:00 to 17:30. Guided walks leave the sundial at 11:00 on Saturdays. Picnics are allowed on the south lawn only. Dogs are not admitted, except for assistance dogs.
    chats:
      - question: Where can we have a picnic in the garden?
        reply: Picnics are allowed on the south lawn only. The gates on Medlar Road open daily from 9:00 to 17:30. Enjoy!
      - question: When are the guided walks?
        reply: Guided walks leave the sundial at 11:00 on Sundays. Entry to the botanic garden is free, although the glasshouse costs 4 euros. Just ask if you have more questions.
        invents: true
      - question: What do I pay to get in?
        reply: Entry to the botanic garden is free, although the glasshouse costs 4 euros. The gates on Medlar Road open daily from 9:00 to 17:30. I hope that helps!
  smoke_alarms:
    article: The fire service fits free smoke alarms for residents aged over 65 and for disabled residents. Others can buy one at the fire station for 12 euros. Fitting visits are booked on the town website and take 30 minutes. Alarms should be tested weekly and replaced every ten years.
    chats:
      - question: I'm 72. Can I get a smoke alarm for free?
        reply: The fire service fits free smoke alarms for residents aged over 65. Fitting visits are booked on the town website and take 30 minutes. Let me know if you need anything else.
      - question: How often should I test my alarm?
        reply: Alarms should be tested weekly and replaced every ten years. The fire service fits free smoke alarms for residents aged over 65 and for disabled residents. I hope that helps!
      - question: What if I don't qualify for a free one?
        reply: Other residents can buy a smoke alarm with a five-year guarantee at the fire station for 12 euros. Alarms should be tested weekly and replaced every ten years. Just ask if you have more questions.
        invents: true
  parking_fines:
    article: A parking fine is 50 euros, reduced to 25 euros if paid within 14 days. Fines can be paid online or at the Town Hall cash desk. Appeals must be made in writing within 28 days. The fine is frozen while an appeal is considered. Unpaid fines rise to 75 euros after two months.
    chats:
      - question: How do I challenge a parking ticket?
        reply: Appeals must be made in writing within 28 days. The fine is frozen while an appeal is considered. I hope that helps!
      - question: What happens if I just don't pay?
        reply: Unpaid fines rise to 75 euros after two months. Fines can be paid online or at the Town Hall cash desk. Just ask if you have more questions.
      - question: I got a ticket yesterday. How much do I owe?
        reply: A parking fine is 50 euros, reduced to 25 euros if paid within 21 days. Fines can be paid online or at the Town Hall cash desk. Let me know if you need anything else.
        invents: true
  council_meetings:
    article: The council meets in the Guild Chamber at 19:00 on the first Monday of each month. Anyone may watch from the public gallery without booking. Residents who wish to speak must register with the clerk two days beforehand and are given three minutes. Agendas appear online a week before each meeting.
    chats:
      - question: When does the council meet?
        reply: The council meets in the Guild Chamber at 19:00 on the first Monday of each month. Anyone may watch from the public gallery without booking. I hope that helps!
      - question: How do I get to speak at a meeting?
        reply: Residents who wish to speak must register with the clerk two days beforehand and are given three minutes. The council meets in the Guild Chamber at 19:00 on the first Monday of each month. Let me know if you need anything else.
      - question: Do I have to book if I only want to watch?
        reply: Anyone may watch from the public gallery without booking. The council meets in the Guild Chamber at 19:00 on the first Monday of each month. Just ask if you have more questions.
  business_grants:
    article: Alderwick businesses with fewer than ten employees can apply for grants of up to 3,000 euros. The money may be spent on equipment or shopfront improvements, but not on wages or rent. Applications need a business plan and two supplier quotes. The closing date is 31 October, and decisions follow within six weeks.
    chats:
      - question: Could I put the grant towards my rent?
        reply: The money may be spent on equipment or shopfront improvements, but not on wages or rent. Applications need a business plan and two supplier quotes. Just ask if you have more questions.
      - question: What do I need to send with my application?
        reply: Applications need a business plan, two supplier quotes and the last three bank statements. The closing date is 31 October, and decisions follow within six weeks. I hope that helps!
        invents: true
      - question: How much could my little shop get?
        reply: Alderwick businesses with fewer than ten employees can apply for grants of up to 3,000 euros. The closing date is 31 October, and decisions follow within six weeks. Let me know if you need anything else.
  skip_permits:
    article: A permit is required for any skip on a public road, but not for one on a private drive. Permits cost 35 euros and last 14 days. Apply to the Highways Office at least three working days before delivery. Skips must be lit at night. Those without a permit are removed at the hirer's expense.
    chats:
      - question: Do I need a permit for a skip on my own driveway?
        reply: A permit is required for any skip on a public road, but not for one on a private drive. Skips must be lit at night. I hope that helps!
      - question: How far ahead do I have to apply?
        reply: Apply to the Highways Office at least three working days before delivery. Permits cost 35 euros and last 14 days. Let me know if you need anything else.
      - question: What if I put a skip on the road without a permit?
        reply: Skips without a permit are removed at the hirer's expense. Apply to the Highways Office at least three working days before delivery. Just ask if you have more questions.
  animal_shelter:
    article: The animal shelter on Fuller's Way welcomes visitors from 12:00 to 16:00 every day except Monday. Adoption costs 110 euros for a dog and 65 euros for a cat. All animals are vaccinated and microchipped before they leave. A home check is required before any adoption. Volunteer dog walkers must be at least 18.
    chats:
      - question: How much is it to adopt a cat?
        reply: Adoption costs 65 euros for a cat. A home check is required before any adoption. Let me know if you need anything else.
      - question: When can we come and see the animals?
        reply: The animal shelter on Fuller's Way welcomes visitors from 12:00 to 16:00 every day except Monday. A home check is required before any adoption. Enjoy!
      - question: How long do you keep a stray before rehoming it?
        reply: Strays are kept for seven days so that their owners can claim them. A home check is required before any adoption. I hope that helps!
        invents: true
  climbing_wall:
    article: Beginners at the Granary climbing wall must take a one-hour safety course, held on Thursdays at 18:00. A climbing session costs 10 euros, including a harness. Shoe hire is 3 euros extra. Children can climb from the age of seven, and those under 14 must be supervised by an adult.
    chats:
      - question: I've never climbed before. How do I get started?
        reply: Beginners at the Granary climbing wall must take a one-hour safety course, held on Thursdays at 18:00. A climbing session costs 10 euros, including a harness. Enjoy!
      - question: Is my nine-year-old old enough to climb?
        reply: Children can climb from the age of seven, and those under 14 must be supervised by an adult. Beginners at the Granary climbing wall must take a one-hour safety course, held on Thursdays at 18:00. Just ask if you have more questions.
      - question: What's the price of a session with shoes?
        reply: A climbing session costs 10 euros, including a harness. Shoe hire is 5 euros extra. Beginners at the Granary climbing wall must take a one-hour safety course, held on Thursdays at 18:00. I hope that helps!
        invents: true
  music_lessons:
    article: The town music school teaches piano, violin, guitar and flute to children and adults. A half-hour lesson costs 14 euros, paid a term in advance. Pupils can borrow a violin or flute free for their first year. Enrolment opens online on 15 August. Missed lessons are rearranged only with 24 hours' notice.
    chats:
      - question: Do you teach adults as well?
        reply: The town music school teaches piano, violin, guitar and flute to children and adults. Enrolment opens online on 15 August. Let me know if you need anything else.
      - question: What if my daughter has to miss a lesson?
        reply: Missed lessons are rearranged only with 24 hours' notice. A half-hour lesson costs 14 euros, paid a term in advance. I hope that helps!
      - question: How much are guitar lessons?
        reply: A half-hour lesson costs 14 euros, paid a term in advance. Enrolment opens online on 15 August. Just ask if you have more questions.
  holiday_club:
    article: The holiday club runs at Brookside School on weekdays during the Easter and summer holidays. It takes children aged five to twelve from 8:30 to 17:00. A day costs 20 euros, including a hot lunch. Places must be booked online a week ahead. Late collection costs an extra 10 euros.
    chats:
      - question: Is lunch provided at the holiday club?
        reply: A day costs 20 euros, including a hot lunch with a vegetarian option. Places must be booked online a week ahead. Let me know if you need anything else.
        invents: true
      - question: What happens if I'm late picking up?
        reply: Late collection costs an extra 10 euros. The holiday club takes children aged five to twelve from 8:30 to 17:00. I hope that helps!
      - question: How do I get a place for my six-year-old?
        reply: Places must be booked online a week ahead. The holiday club runs at Brookside School on weekdays during the Easter and summer holidays. Just ask if you have more questions.
  meals_at_home:
    article: Hot meals are delivered to residents who cannot cook for themselves. Drivers call between 11:30 and 13:30, seven days a week. Each two-course meal costs 6 euros, billed monthly. Vegetarian, halal and soft-food menus are available. To start deliveries or cancel a meal, ring the Care Team by noon the day before.
    chats:
      - question: How do I set up meals for my father?
        reply: To start deliveries, ring the Care Team by noon the day before. Each two-course meal costs 6 euros, billed monthly. Let me know if you need anything else.
      - question: What time does the food arrive?
        reply: Drivers call between 11:30 and 13:30, seven days a week. To start deliveries or cancel a meal, ring the Care Team by noon the day before. I hope that helps!
      - question: How much are the meals, and how am I charged?
        reply: Each two-course meal costs 6 euros, billed weekly. To start deliveries or cancel a meal, ring the Care Team by noon the day before. Just ask if you have more questions.
        invents: true
  blue_badges:
    article: A blue badge lets disabled residents park free in all town car parks. It can be used in any car in which the holder is travelling. Apply at the Town Hall with a photograph and a doctor's letter. The badge costs 10 euros and lasts three years. Applications take about four weeks.
    chats:
      - question: Can I use my badge when my sister drives me in her car?
        reply: A blue badge can be used in any car in which the holder is travelling. It lets disabled residents park free in all town car parks. I hope that helps!
      - question: How do I apply for a blue badge?
        reply: Apply at the Town Hall with a photograph and a doctor's letter. The badge costs 10 euros and lasts three years. Just ask if you have more questions.
      - question: What should I do if my badge is stolen?
        reply: Report the theft to the police, then take the crime reference number to the Town Hall for a replacement. The badge costs 10 euros and lasts three years. Let me know if you need anything else.
        invents: true
  tram_tickets:
    article: Tram tickets are sold from machines at every stop and in the Alderwick Travel app, but not on board. A single costs 2 euros and is valid for 60 minutes, including changes. A day ticket costs 5 euros. Passengers without a valid ticket face a penalty of 40 euros.
    chats:
      - question: Can I just pay once I'm on the tram?
        reply: Tram tickets are sold from machines at every stop and in the Alderwick Travel app, but not on board. Passengers without a valid ticket face a penalty of 40 euros. I hope that helps!
      - question: How long does a single last?
        reply: A single is valid for 60 minutes, including changes. A day ticket costs 5 euros. Let me know if you need anything else.
      - question: What if I'm caught without a ticket?
        reply: Passengers without a valid ticket face a penalty of 40 euros. Tram tickets are sold from machines at every stop and in the Alderwick Travel app, but not on board. Just ask if you have more questions.
  art_gallery:
    article: The Corn Exchange Gallery is open Wednesday to Sunday, from 10:00 to 17:00. The permanent collection is free, while special exhibitions cost 7 euros. Photography is allowed without flash. Large bags must be left in the basement lockers. Local artists can submit two works each February for the spring show.
    chats:
      - question: Am I allowed to take photos in the gallery?
        reply: Photography is allowed without flash. Large bags must be left in the basement lockers. Let me know if you need anything else.
      - question: I'm a local painter. How can I get my work shown?
        reply: Local artists can submit two works, framed and ready to hang, each February for the spring show. The Corn Exchange Gallery is open Wednesday to Sunday, from 10:00 to 17:00. I hope that helps!
        invents: true
      - question: Which days is the gallery open?
        reply: The Corn Exchange Gallery is open Wednesday to Sunday, from 10:00 to 17:00. The permanent collection is free, while special exhibitions cost 7 euros. Enjoy!
  castle_tours:
    article: Guided tours of Alderwick Castle start at the gatehouse at 10:30 and 14:30 daily. Each tour lasts 75 minutes. Tickets cost 11 euros for adults and 5 euros for children. The tower has 140 steps and no lift. In high winds the tower is closed, and the tour visits the cellars instead.
    chats:
      - question: Where do we meet for the castle tour?
        reply: Guided tours of Alderwick Castle start at the gatehouse at 10:30 and 14:30 daily. Tickets cost 11 euros for adults and 5 euros for children. Enjoy!
      - question: What happens to the tour if it's really windy?
        reply: In high winds the tower is closed, and the tour visits the cellars instead. Guided tours of Alderwick Castle start at the gatehouse at 10:30 and 14:30 daily. Just ask if you have more questions.
      - question: Is there a lift up the tower?
        reply: The tower has 104 steps and no lift. Each tour lasts 75 minutes. Let me know if you need anything else.
        invents: true
  bowling_green:
    article: Flat-soled shoes must be worn on the bowling green in Linden Park. The season runs from 1 May to 30 September. Play costs 4 euros an hour, payable at the pavilion, where bowls are lent free. Beginners can join free coaching on Tuesdays at 10:00. The green is reserved for matches on Saturday afternoons.
    chats:
      - question: What should I wear on my feet for bowls?
        reply: Flat-soled shoes must be worn on the bowling green in Linden Park. Play costs 4 euros an hour, payable at the pavilion, where bowls are lent free. I hope that helps!
      - question: Is there any coaching for complete beginners?
        reply: Beginners can join free coaching on Tuesdays at 10:00. Flat-soled shoes must be worn on the bowling green in Linden Park. Enjoy!
      - question: When does the green open for the year?
        reply: The season runs from 1 May to 30 September. The green is reserved for matches on Saturday afternoons. Just ask if you have more questions.
  boat_hire:
    article: Rowing boats and pedalos are hired from the jetty at Otter Lake. A rowing boat costs 12 euros an hour and seats four, while a pedalo costs 9 euros an hour and seats two. Life jackets are provided and must be worn. The last hire is at 17:00. Hirers must be 16 or over.
    chats:
      - question: How much is a boat for four of us?
        reply: A rowing boat costs 12 euros an hour and seats four. Rowing boats and pedalos are hired from the jetty at Otter Lake. Enjoy!
      - question: Can we take our dog out in the boat?
        reply: Dogs are welcome in the rowing boats, but not on the pedalos. A rowing boat costs 12 euros an hour and seats four. I hope that helps!
        invents: true
      - question: How late can we take a pedalo out?
        reply: The last hire is at 17:00. Rowing boats and pedalos are hired from the jetty at Otter Lake. Let me know if you need anything else.
  bee_keeping:
    article: Residents may keep up to three beehives in a garden. Hives must stand at least five metres from a neighbour's boundary and be registered with the Environment Office. Registration is free. A beginners' course runs each April and costs 45 euros. Swarms should be reported to the park warden, who collects them without charge.
    chats:
      - question: How many hives can I have in my garden?
        reply: Residents may keep up to three beehives in a garden. Hives must stand at least five metres from a neighbour's boundary and be registered with the Environment Office. Just ask if you have more questions.
      - question: There's a swarm in my apple tree. What should I do?
        reply: Swarms should be reported to the park warden, who collects them without charge. Residents may keep up to three beehives in a garden. Let me know if you need anything else.
      - question: When is the course for new beekeepers?
        reply: A beginners' course runs each April at the community orchard and costs 45 euros. Hives must stand at least five metres from a neighbour's boundary and be registered with the Environment Office. I hope that helps!
        invents: true
  solar_panels:
    article: Most houses do not need planning permission for solar panels. Listed buildings and homes in the Old Town do, and decisions take eight weeks. Panels must not project more than 20 centimetres from the roof. The town's group-buying scheme offers 15 per cent off installation. Residents can join it online until 31 March.
    chats:
      - question: I live in the Old Town. Do I need permission for solar panels?
        reply: Listed buildings and homes in the Old Town need planning permission for solar panels, and decisions take eight weeks. Panels must not project more than 20 centimetres from the roof. Let me know if you need anything else.
      - question: How much would I save with the group-buying scheme?
        reply: The town's group-buying scheme offers 15 per cent off installation. Residents can join it online until 31 March. I hope that helps!
      - question: How far can the panels stick out from my roof?
        reply: Panels must not project more than 20 centimetres from the roof. Listed buildings and homes in the Old Town need planning permission, and decisions take eight weeks. Just ask if you have more questions.
  insulation_grants:
    article: Insulation grants cover half the cost of loft or wall insulation, up to 1,500 euros. Homes must have been built before 1995. Tenants can apply with their landlord's written consent. The first step is a free survey, booked through the Energy Advice Centre. Work started before approval is not funded.
    chats:
      - question: I rent my house. Can I still apply?
        reply: Tenants can apply with their landlord's written consent. The first step is a free survey, booked through the Energy Advice Centre. I hope that helps!
      - question: How much of the cost does the grant pay?
        reply: Insulation grants cover half the cost of loft or wall insulation, up to 2,500 euros. Homes must have been built before 1995. Just ask if you have more questions.
        invents: true
      - question: What if the builders start before I'm approved?
        reply: Work started before approval is not funded. The first step is a free survey, booked through the Energy Advice Centre. Let me know if you need anything else.
  language_cafe:
    article: The language cafe meets upstairs at the Quince Tea Rooms on Thursdays from 18:00 to 20:00. There are conversation tables for English, Spanish, French and Polish. Sessions are free and open to all levels, with no booking needed. Drinks cost 2 euros. The cafe does not meet in August.
    chats:
      - question: Which languages can I practise?
        reply: There are conversation tables for English, Spanish, French and Polish. The language cafe meets upstairs at the Quince Tea Rooms on Thursdays from 18:00 to 20:00. Enjoy!
      - question: Is the language cafe on during August?
        reply: The cafe does not meet in August. The language cafe meets upstairs at the Quince Tea Rooms on Thursdays from 18:00 to 20:00. Just ask if you have more questions.
      - question: Where does the group meet?
        reply: The language cafe meets upstairs at the Quince Tea Rooms on Thursdays from 18:00 to 20:00. Sessions are free and open to all levels, with no booking needed. I hope that helps!
  job_centre:
    article: The job centre at 14 Saddler Street opens on weekdays from 9:00 to 16:30. Computers and printing are free for jobseekers. CV workshops run on Wednesday mornings without booking. One-to-one advice is by appointment, made at the front desk. Fares to interviews are refunded up to 30 euros on production of a receipt.
    chats:
      - question: How can I get some help with my CV?
        reply: CV workshops run on Wednesday mornings without booking. One-to-one advice is by appointment, made at the front desk. Let me know if you need anything else.
      - question: How much can I claim for travelling to an interview?
        reply: Fares to interviews are refunded up to 30 euros within ten days on production of a receipt. The job centre at 14 Saddler Street opens on weekdays from 9:00 to 16:30. I hope that helps!
        invents: true
      - question: How long does an appointment with an adviser last?
        reply: A one-to-one appointment with an adviser lasts 45 minutes. One-to-one advice is by appointment, made at the front desk. Just ask if you have more questions.
        invents: true
  dental_surgery:
    article: The Millrace dental surgery is accepting new patients, who register at reception with photo ID. Check-ups cost 22 euros and are free for under-18s. Emergency appointments are released by phone at 8:00 each weekday. Cancelling with less than a day's notice costs 15 euros. The surgery is closed at weekends.
    chats:
      - question: I've got awful toothache. How do I get seen quickly?
        reply: Emergency appointments are released by phone at 8:00 each weekday. The surgery is closed at weekends. Let me know if you need anything else.
      - question: Is the dentist taking on new patients?
        reply: The Millrace dental surgery is accepting new patients, who register at reception with photo ID. Check-ups cost 22 euros and are free for under-18s. I hope that helps!
      - question: What does a check-up cost?
        reply: Check-ups cost 22 euros and are free for under-18s. Cancelling with less than a day's notice costs 15 euros. Just ask if you have more questions.
  blood_donation:
    article: Blood donors must be aged 18 to 65 and weigh at least 50 kilograms. Sessions are held at the Drill Hall on the second Friday of each month. Appointments are booked online and take about an hour. Donors must wait 12 weeks between donations, and four months after a tattoo or piercing.
    chats:
      - question: When and where can I give blood?
        reply: Sessions are held at the Drill Hall on the second Friday of each month. Appointments are booked online and take about an hour. I hope that helps!
      - question: I had a tattoo last week. Can I donate now?
        reply: Donors must wait four months after a tattoo or piercing. Sessions are held at the Drill Hall on the second Friday of each month. Just ask if you have more questions.
      - question: How long do I have to leave between donations?
        reply: Donors must wait eight weeks between donations. Appointments are booked online and take about an hour. Let me know if you need anything else.
        invents: true
  fireworks night:
    article: Fireworks night is held on 5 November at Gallows Meadow. Gates open at 17:30 and the display begins at 19:30. Tickets cost 6 euros in advance or 9 euros at the gate. Sparklers and personal fireworks are not allowed. In high winds, the display moves to the following evening.
    chats:
      - question: Can my kids bring sparklers along?
        reply: Sparklers and personal fireworks are not allowed. Gates open at 17:30 and the display begins at 19:30. Let me know if you need anything else.
      - question: What time do the fireworks actually start?
        reply: The display begins at 19:30 and lasts about 25 minutes. Fireworks night is held on 5 November at Gallows Meadow. Enjoy!
        invents: true
      - question: What happens if it's really windy on the night?
        reply: In high winds, the display moves to the following evening. Gates open at 17:30 and the display begins at 19:30. I hope that helps!
  town marathon:
    article: Runners must be at least 18 on race day. The town marathon starts from Corn Square at 9:00 on the last Sunday in April. Entry costs 42 euros and closes on 15 March. Injured runners may defer for a year by sending a doctor's note to the race office.
    chats:
      - question: How much is it to enter the marathon?
        reply: Entry costs 42 euros and closes on 15 March. Runners must be at least 18 on race day. Just ask if you have more questions.
      - question: I've hurt my knee and can't run. What can I do about my place?
        reply: Injured runners may defer for a year by sending a doctor's note to the race office. Entry costs 42 euros and closes on 15 March. Let me know if you need anything else.
      - question: Where does the race set off from?
        reply: The town marathon starts from Corn Square at 9:00 on the last Sunday in April. Entry costs 42 euros and closes on 15 March. I hope that helps!
  book club:
    article: The book club meets in the library's Garden Room at 18:30 on the first Tuesday of each month. Membership is free and there is no need to book. Copies of the next title can be borrowed from the front desk for four weeks. The club does not meet in August.
    chats:
      - question: When does the book club get together?
        reply: The book club meets in the library's Garden Room at 18:30 on the first Thursday of each month. The club does not meet in August. Just ask if you have more questions.
        invents: true
      - question: Is it all right if I just turn up?
        reply: Membership is free and there is no need to book. The book club meets in the library's Garden Room at 18:30 on the first Tuesday of each month. Enjoy!
      - question: How do I get hold of the book they're reading next?
        reply: Copies of the next title can be borrowed from the front desk for four weeks. The book club meets in the library's Garden Room at 18:30 on the first Tuesday of each month. I hope that helps!
  printing:
    article: Public printers are on the ground floor of the Central Library. Black-and-white pages cost 10 cents each and colour pages cost 40 cents. Upload your document to the library website, then enter your job code at any printer. Uncollected jobs are deleted after 24 hours. Payment is by card only.
    chats:
      - question: What do you charge for printing in colour?
        reply: Black-and-white pages cost 10 cents each and colour pages cost 40 cents. Payment is by card only. Let me know if you need anything else.
      - question: How do I get my document to the printer?
        reply: Upload your document to the library website, then enter your job code at any printer. Uncollected jobs are deleted after 24 hours. I hope that helps!
      - question: Can I pay for my printouts with coins?
        reply: Payment is by card only, and the front desk sells prepaid print cards for 2 euros. Black-and-white pages cost 10 cents each and colour pages cost 40 cents. Just ask if you have more questions.
        invents: true
  study rooms:
    article: Six study rooms on the library's second floor each seat up to four people. They are free to library members for up to three hours a day. Book online up to two weeks ahead. A room is released if nobody arrives within 15 minutes. Only bottled water may be taken inside.
    chats:
      - question: How long can I have a study room for?
        reply: The study rooms are free to library members for up to three hours a day. Book online up to two weeks ahead. I hope that helps!
      - question: What if I'm running late for my booking?
        reply: A room is released if nobody arrives within 15 minutes. Book online up to two weeks ahead. Just ask if you have more questions.
      - question: What's the biggest group that fits in one room?
        reply: Six study rooms on the library's second floor each seat up to four people. Book online up to two weeks ahead. Let me know if you need anything else.
  riding school:
    article: The riding school on Farrier Lane teaches riders aged six and over from Wednesday to Sunday. A group lesson costs 24 euros and a private lesson costs 38 euros. Helmets are lent free, but riders must bring boots with a small heel. Lessons cancelled with 48 hours' notice are refunded.
    chats:
      - question: My daughter is four. Is she old enough for lessons?
        reply: The riding school on Farrier Lane teaches riders aged six and over from Wednesday to Sunday. A group lesson costs 24 euros and a private lesson costs 38 euros. Just ask if you have more questions.
      - question: What gear do I need for my first lesson?
        reply: Helmets are lent free, but riders must bring boots with a small heel. A group lesson costs 24 euros and a private lesson costs 38 euros. Enjoy!
      - question: What's the weight limit for riders?
        reply: The riding school has a weight limit of 95 kilograms. Helmets are lent free, but riders must bring boots with a small heel. I hope that helps!
        invents: true
  sauna:
    article: Swimwear must be worn in the sauna at Millpond Baths. It is open daily from 10:00 to 21:00, with Monday evenings reserved for women. A 90-minute session costs 8 euros, and towels can be hired for 2 euros. Under-16s are not admitted.
    chats:
      - question: How much does a sauna session cost?
        reply: A 90-minute session costs 8 euros, and towels can be hired for 2 euros. Swimwear must be worn in the sauna at Millpond Baths. Enjoy!
      - question: Is there a women-only time?
        reply: The sauna is open daily from 10:00 to 21:00, with Monday evenings reserved for women. Swimwear must be worn in the sauna at Millpond Baths. Let me know if you need anything else.
      - question: What are the sauna's hours at the weekend?
        reply: The sauna is open daily from 10:00 to 21:00. A 90-minute session costs 8 euros, and towels can be hired for 2 euros. I hope that helps!
  public toilets:
    article: There are free public toilets at Corn Square, the bus station and Linden Park. They open at 7:00 and are locked at 20:00, except at the bus station, where they stay open all night. Baby-changing tables are available at Corn Square only. Report faults to the street care team.
    chats:
      - question: Where can I find a toilet late at night?
        reply: The public toilets open at 7:00 and are locked at 20:00, except at the bus station, where they stay open all night. There are free public toilets at Corn Square, the bus station and Linden Park. I hope that helps!
      - question: Where can I change my baby in town?
        reply: Baby-changing tables are available at Corn Square only. The public toilets open at 7:00 and are locked at 20:00, except at the bus station, where they stay open all night. Let me know if you need anything else.
      - question: A tap is broken in the Linden Park toilets. Who should I tell?
        reply: Report faults to the street care team, who aim to fix them within two working days. There are free public toilets at Corn Square, the bus station and Linden Park. Just ask if you have more questions.
        invents: true
  park and ride:
    article: Buses run from the Northfield park and ride to the town centre every 12 minutes, Monday to Saturday. Parking is free, and a return fare of 4 euros covers everyone in the car. The last bus back leaves Corn Square at 20:15. Overnight parking is not permitted.
    chats:
      - question: There are three of us in the car. What will we pay?
        reply: Parking is free, and a return fare of 4 euros covers everyone in the car. Buses run from the Northfield park and ride to the town centre every 12 minutes, Monday to Saturday. I hope that helps!
      - question: When's the last bus back to the car park?
        reply: The last bus back leaves Corn Square at 20:45. Overnight parking is not permitted. Let me know if you need anything else.
        invents: true
      - question: Could I leave my car there until the next morning?
        reply: Overnight parking is not permitted. The last bus back leaves Corn Square at 20:15. Just ask if you have more questions.
  abandoned cars:
    article: Report an abandoned car through the council website, giving its location, colour and registration number. An officer inspects it within three working days. If it appears abandoned, a seven-day notice is attached before it is towed. Owners can reclaim towed cars from the Slate Road pound for 150 euros.
    chats:
      - question: How do I report a car that's been dumped on my street?
        reply: Report an abandoned car through the council website, giving its location, colour and registration number. An officer inspects the car within three working days. Let me know if you need anything else.
      - question: My car was towed as abandoned. How do I get it back?
        reply: Owners can reclaim towed cars from the Slate Road pound for 150 euros. If a car appears abandoned, a seven-day notice is attached before it is towed. I hope that helps!
      - question: What happens after the officer has looked at the car?
        reply: If the car appears abandoned, a seven-day notice is attached before it is towed. Owners can reclaim towed cars from the Slate Road pound for 150 euros. Just ask if you have more questions.
  house numbers:
    article: Every home must display its number so that it can be read from the street. The addressing office assigns numbers to new properties for 60 euros each, usually within 20 working days. Applications need a site plan. Owners may add a house name for 35 euros, but it cannot replace the number.
    chats:
      - question: How do I get a number for the house we've just built?
        reply: The addressing office assigns numbers to new properties for 60 euros each, usually within 20 working days. Applications need a site plan. Let me know if you need anything else.
      - question: Can I use a house name instead of my number?
        reply: Owners may add a house name for 35 euros, but it cannot replace the number. Every home must display its number so that it can be read from the street. I hope that helps!
      - question: Where does the number need to go on my house?
        reply: Every home must display its number, in digits at least 8 centimetres tall, so that it can be read from the street. Owners may add a house name for 35 euros, but it cannot replace the number. Just ask if you have more questions.
        invents: true
  filming permits:
    article: Crews of more than five people need a permit to film on public land. Apply to the events office at least ten working days ahead, with proof of liability insurance. Permits cost 120 euros a day, but student productions pay nothing. Residents must be told in writing about any filming after 22:00.
    chats:
      - question: How far in advance should I apply to film in town?
        reply: Apply to the events office at least ten working days ahead, with proof of liability insurance. Permits cost 120 euros a day, but student productions pay nothing. I hope that helps!
      - question: What's the permit fee for a student film?
        reply: Permits cost 120 euros a day, but student productions pay nothing. Apply to the events office at least ten working days ahead, with proof of liability insurance. Just ask if you have more questions.
      - question: We're a crew of eight filming on public land. Do we need a permit?
        reply: Crews of more than five people need a permit to film on public land. Apply to the events office at least ten working days ahead, with proof of liability insurance. Let me know if you need anything else.
  food trucks:
    article: Food trucks may trade at Eel Quay and Station Yard between 11:00 and 22:00. A pitch costs 30 euros a day or 450 euros a month. Traders must send a hygiene certificate to the markets office before booking. Generators are banned, as every pitch has a power socket.
    chats:
      - question: Where am I allowed to set up my food truck?
        reply: Food trucks may trade at Eel Quay and Station Yard between 11:00 and 22:00. Traders must send a hygiene certificate to the markets office before booking. Just ask if you have more questions.
      - question: How much is a pitch for a whole month?
        reply: A pitch costs 30 euros a day or 540 euros a month. Traders must send a hygiene certificate to the markets office before booking. I hope that helps!
        invents: true
      - question: Will I be able to plug in at my pitch?
        reply: Generators are banned, as every pitch has a power socket. A pitch costs 30 euros a day or 450 euros a month. Let me know if you need anything else.
  alcohol licences:
    article: Any business selling alcohol needs a premises licence, which costs 280 euros a year. Applicants must display a notice at the premises for 28 days so that neighbours can object. Contested applications go to the licensing committee. For one-off events, a temporary licence costs 25 euros and needs two weeks' notice.
    chats:
      - question: What do I need to sell wine at a one-off fundraiser?
        reply: For one-off events, a temporary licence costs 25 euros and needs two weeks' notice. Any business selling alcohol needs a premises licence, which costs 280 euros a year. I hope that helps!
      - question: What if a neighbour objects to my application?
        reply: Contested applications go to the licensing committee. Applicants must display a notice at the premises for 28 days so that neighbours can object. Just ask if you have more questions.
      - question: How do I transfer my licence to the person buying my pub?
        reply: The buyer must submit a transfer form, signed by both parties, within 14 days of the sale, with a fee of 45 euros. Any business selling alcohol needs a premises licence, which costs 280 euros a year. Let me know if you need anything else.
        invents: true
  memorial benches:
    article: A memorial bench costs 950 euros, including an engraved plaque of up to 80 characters. Sites are available in Linden Park and along the river walk. Order through the parks office and allow twelve weeks for installation. The council maintains each bench for ten years. Flowers may not be tied to benches.
    chats:
      - question: How much would a bench in memory of my father cost?
        reply: A memorial bench costs 950 euros, including an engraved plaque of up to 80 characters. Order through the parks office and allow twelve weeks for installation. Let me know if you need anything else.
      - question: Where could we have the bench put?
        reply: Sites are available in Linden Park and along the river walk. Order through the parks office and allow twelve weeks for installation. Just ask if you have more questions.
      - question: Does the council look after the bench once it's in?
        reply: The council maintains each bench for fifteen years. Flowers may not be tied to benches. Let me know if you need anything else.
        invents: true
  footpaths:
    article: Alderwick has 46 kilometres of public footpaths, marked with yellow arrows. Free maps are available from the town hall. Cycling and horse riding are not allowed on them, and dogs must be on a lead near livestock. Report blocked paths to the countryside team, quoting the number on the nearest marker post.
    chats:
      - question: A fallen tree is blocking a path. How do I report it?
        reply: Report blocked paths to the countryside team, quoting the number on the nearest marker post. Free maps are available from the town hall. I hope that helps!
      - question: Am I allowed to cycle on the footpaths?
        reply: Cycling and horse riding are not allowed on the public footpaths. Alderwick has 46 kilometres of public footpaths, marked with yellow arrows. Just ask if you have more questions.
      - question: Where can I pick up a map of the local walks?
        reply: Free maps are available from the town hall. Alderwick has 46 kilometres of public footpaths, marked with yellow arrows. Enjoy!
  nature reserve:
    article: Heron Marsh nature reserve is open from dawn to dusk, and entry is free. A level boardwalk, suitable for wheelchairs, leads to two bird hides. Guided walks leave the main gate at 10:00 on Saturdays and cost 3 euros. Only assistance dogs are admitted, to protect nesting birds.
    chats:
      - question: Can I get to the bird hides in a wheelchair?
        reply: A level boardwalk, suitable for wheelchairs, leads to two bird hides. Heron Marsh nature reserve is open from dawn to dusk, and entry is free. Enjoy!
      - question: When are the guided walks?
        reply: Guided walks leave the main gate at 10:00 on Saturdays and cost 3 euros, with binoculars provided. Heron Marsh nature reserve is open from dawn to dusk, and entry is free. I hope that helps!
        invents: true
      - question: Why can't I bring my dog to the reserve?
        reply: Only assistance dogs are admitted, to protect nesting birds. Heron Marsh nature reserve is open from dawn to dusk, and entry is free. Let me know if you need anything else.
  barbecues:
    article: Eight brick barbecues in Riverside Park can be used free from April to September. They cannot be reserved, and users bring their own charcoal. Fires must be out by 21:00, with ashes placed in the red metal bins. Disposable barbecues are banned in all parks, with a fine of 75 euros.
    chats:
      - question: What time of year can we use the park barbecues?
        reply: Eight brick barbecues in Riverside Park can be used free from April to September. The barbecues cannot be reserved, and users bring their own charcoal. Enjoy!
      - question: What should I do with the ashes afterwards?
        reply: Fires must be out by 21:00, with ashes placed in the red metal bins. Disposable barbecues are banned in all parks, with a fine of 75 euros. I hope that helps!
      - question: Can I reserve a barbecue for a birthday party?
        reply: The barbecues cannot be reserved, and users bring their own charcoal. Eight brick barbecues in Riverside Park can be used free from April to September. Just ask if you have more questions.
  christmas market:
    article: The Christmas market fills Corn Square from 28 November to 22 December. Stalls open daily from 11:00 to 20:00, and admission is free. Hot drinks come in mugs with a refundable deposit of 3 euros. Traders can apply to the markets office until 31 August for a chalet costing 320 euros a week.
    chats:
      - question: What dates is the Christmas market on?
        reply: The Christmas market fills Corn Square from 28 November to 22 December. Stalls open daily from 11:00 to 20:00, and admission is free. Enjoy!
      - question: How do I get a stall to sell my candles?
        reply: Traders can apply to the markets office until 31 August for a chalet costing 320 euros a week. The Christmas market fills Corn Square from 28 November to 22 December. Let me know if you need anything else.
      - question: When can the children see Father Christmas?
        reply: Father Christmas is in his grotto in Corn Square on Saturdays and Sundays from 12:00 to 16:00. The Christmas market fills Corn Square from 28 November to 22 December. Enjoy!
        invents: true
  carnival:
    article: The carnival parade leaves Station Yard at 13:00 on the second Saturday in July and ends at Linden Park. High Street is closed to traffic from 11:00 to 17:00. Community groups can enter a float free by registering before 1 June. Floats must be under four metres high. The parade goes ahead in rain.
    chats:
      - question: How can our scout group enter a float?
        reply: Community groups can enter a float free by registering before 1 June. Floats must be under four metres high. Just ask if you have more questions.
      - question: Will the parade still happen if it's raining?
        reply: The parade goes ahead in rain. The carnival parade leaves Station Yard at 13:00 on the second Saturday in July and ends at Linden Park. Enjoy!
      - question: Where does the parade finish?
        reply: The carnival parade leaves Station Yard at 13:00 on the second Saturday in July and ends at Riverside Park. High Street is closed to traffic from 11:00 to 17:00. I hope that helps!
        invents: true
  choir:
    article: The town choir welcomes anyone over 16, with no audition and no need to read music. Rehearsals are on Wednesdays from 19:00 to 21:00 in the Guildhall. The first two are free, after which membership costs 30 euros a term. Concerts take place in June and December.
    chats:
      - question: Do I have to audition to join the choir?
        reply: The town choir welcomes anyone over 16, with no audition and no need to read music. Rehearsals are on Wednesdays from 19:00 to 21:00 in the Guildhall. Enjoy!
      - question: What does it cost to be in the choir?
        reply: The first two rehearsals are free, after which membership costs 30 euros a term. Rehearsals are on Wednesdays from 19:00 to 21:00 in the Guildhall. Let me know if you need anything else.
      - question: Where and when do they rehearse?
        reply: Rehearsals are on Wednesdays from 19:00 to 21:00 in the Guildhall. The first two are free, after which membership costs 30 euros a term. I hope that helps!
  repair cafe:
    article: Volunteers mend clothes, bicycles and small electrical items at the repair cafe in Weavers' Hall. It runs from 10:00 to 14:00 on the third Saturday of each month. Repairs are free, but visitors pay for spare parts. Each person may bring two items. Microwaves and petrol tools are not accepted.
    chats:
      - question: What will I be charged to get my toaster fixed?
        reply: Repairs are free, but visitors pay for spare parts. The repair cafe runs from 10:00 to 14:00 on the third Saturday of each month. I hope that helps!
      - question: How many things can I bring at once?
        reply: Each person may bring two items. Microwaves and petrol tools are not accepted. Just ask if you have more questions.
      - question: When is the repair cafe open?
        reply: The repair cafe runs from 10:00 to 14:00 on the third Saturday of each month, with items checked in by 13:15. Each person may bring two items. Let me know if you need anything else.
        invents: true
  toy library:
    article: Families can borrow three toys at a time for up to three weeks. The toy library is in the Acorn Children's Centre and opens on Tuesday and Friday mornings. Membership costs 12 euros a year, with proof of address needed to join. Broken toys should be returned, and accidental damage is not charged.
    chats:
      - question: What if my son accidentally breaks a toy we've borrowed?
        reply: Broken toys should be returned, and accidental damage is not charged. The toy library is in the Acorn Children's Centre and opens on Tuesday and Friday mornings. I hope that helps!
      - question: How long can we keep the toys?
        reply: Families can borrow three toys at a time for up to three weeks. The toy library is in the Acorn Children's Centre and opens on Tuesday and Friday mornings. Enjoy!
      - question: Do I need to show anything to join?
        reply: Membership costs 12 euros a year, with proof of address needed to join. The toy library is in the Acorn Children's Centre and opens on Tuesday and Friday mornings. Just ask if you have more questions.
  school places:
    article: Applications for September school places must be made online by 15 January. Parents can list up to four schools. Priority goes to children with a sibling at the school, then to those living nearest. Offers are emailed on 16 April. Appeals must reach the admissions team within 20 days of the offer.
    chats:
      - question: When will we hear which school we've got?
        reply: Offers are emailed on 16 April. Appeals must reach the admissions team within 20 days of the offer. Let me know if you need anything else.
      - question: How many schools can I put on the form?
        reply: Parents can list up to three schools. Applications for September school places must be made online by 15 January. Just ask if you have more questions.
        invents: true
      - question: How do you decide who gets a place?
        reply: Priority goes to children with a sibling at the school, then to those living nearest. Applications for September school places must be made online by 15 January. I hope that helps!
  student housing:
    article: Full-time students can rent furnished rooms at Tanners Court for 390 euros a month, including heating and internet. Applications open on 1 May and require an enrolment letter. Contracts run for ten months from September. A deposit of 400 euros is due on signing. Pets are not allowed.
    chats:
      - question: Is heating included in the rent?
        reply: Full-time students can rent furnished rooms at Tanners Court for 390 euros a month, including heating and internet. A deposit of 400 euros is due on signing. Just ask if you have more questions.
      - question: When can I apply for a student room?
        reply: Applications open on 1 May and require an enrolment letter. Contracts run for ten months from September. Let me know if you need anything else.
      - question: How big is the deposit?
        reply: A deposit of 400 euros is due on signing and is returned within 30 days of moving out. Contracts run for ten months from September. I hope that helps!
        invents: true
  rent support:
    article: Rent support pays up to 220 euros a month to tenants whose household income is below 26,000 euros a year. Apply at the housing office with your tenancy agreement and three recent bank statements. Decisions take four weeks, and payments go directly to the landlord. Income changes must be reported within 14 days.
    chats:
      - question: How do I apply for help with my rent?
        reply: Apply at the housing office with your tenancy agreement and three recent bank statements. Rent support pays up to 220 euros a month to tenants whose household income is below 26,000 euros a year. Let me know if you need anything else.
      - question: Will the money be paid into my own account?
        reply: Payments go directly to the landlord. Rent support pays up to 220 euros a month to tenants whose household income is below 26,000 euros a year. I hope that helps!
      - question: What do I do if my wages go up?
        reply: Income changes must be reported within 14 days. Rent support pays up to 220 euros a month to tenants whose household income is below 26,000 euros a year. Just ask if you have more questions.
  mobility scooters:
    article: Mobility scooters can be hired from the Market Street car park, Monday to Saturday, from 9:00 to 16:30. Hire costs 3 euros a day. First-time users need photo ID and receive a short driving lesson. Scooters may be taken into shops but not onto buses. Booking by phone is recommended.
    chats:
      - question: Where can I hire a mobility scooter?
        reply: Mobility scooters can be hired from the Market Street car park, Monday to Saturday, from 9:00 to 16:30. Booking by phone is recommended. I hope that helps!
      - question: What if I've never driven one before?
        reply: First-time users need photo ID and receive a short driving lesson. Booking by phone is recommended. Let me know if you need anything else.
      - question: How far will a scooter go on one charge?
        reply: Each scooter travels about 20 kilometres on a full charge. Scooters may be taken into shops but not onto buses. Just ask if you have more questions.
        invents: true
  hearing aids:
    article: A drop-in hearing aid clinic runs at Elm Street Health Centre on Thursdays from 9:30 to 12:30. Staff clean aids and replace tubing free of charge. Free batteries are also available at the library on showing a clinic card. Hearing tests need a doctor's referral. Replacing a lost aid costs 65 euros.
    chats:
      - question: Where do I get new batteries for my hearing aid?
        reply: Free batteries are available at the library on showing a clinic card. A drop-in hearing aid clinic runs at Elm Street Health Centre on Thursdays from 9:30 to 12:30. I hope that helps!
      - question: I've lost my hearing aid. How much is a new one?
        reply: Replacing a lost aid costs 85 euros. A drop-in hearing aid clinic runs at Elm Street Health Centre on Thursdays from 9:30 to 12:30. Let me know if you need anything else.
        invents: true
      - question: Can I have my aid cleaned without an appointment?
        reply: A drop-in hearing aid clinic runs at Elm Street Health Centre on Thursdays from 9:30 to 12:30. Staff clean aids and replace tubing free of charge. Free batteries are also available at the library on showing a clinic card. I hope that helps!
  legal advice:
    article: Volunteer solicitors give free advice on housing, employment and debt at the town hall on Monday evenings. They cannot help with criminal cases or represent anyone in court. Appointments last 30 minutes and are booked at reception. Bring any relevant letters or contracts. Interpreters are available with five days' notice.
    chats:
      - question: Could one of the solicitors represent me in court?
        reply: The volunteer solicitors cannot help with criminal cases or represent anyone in court. They give free advice on housing, employment and debt at the town hall on Monday evenings. Just ask if you have more questions.
      - question: How do I get to see someone about a problem with my employer?
        reply: Volunteer solicitors give free advice on housing, employment and debt at the town hall on Monday evenings. Appointments last 30 minutes and are booked at reception. Bring any relevant letters or contracts. I hope that helps!
      - question: My mother doesn't speak much English. What help can she get at her appointment?
        reply: Interpreters are available with five days' notice. Appointments last 30 minutes and are booked at reception. Let me know if you need anything else.
  tourist office:
    article: The tourist office is in the Old Customs House on Eel Quay. It opens daily from 9:00 to 17:00 between May and September, and on weekends only for the rest of the year. Town maps are free, and audio guides cost 4 euros. Luggage can be left until closing for 2 euros a bag.
    chats:
      - question: When is the tourist office open in winter?
        reply: The tourist office opens daily from 9:00 to 17:00 between May and September, and on weekends only for the rest of the year. It is in the Old Customs House on Eel Quay. Just ask if you have more questions.
      - question: Can I leave my suitcase there for a few hours?
        reply: Luggage can be left until closing for 2 euros a bag. The tourist office opens daily from 9:00 to 17:00 between May and September, and on weekends only for the rest of the year. I hope that helps!
      - question: What languages do the audio guides come in?
        reply: Audio guides are available in English, French, German and Spanish. Town maps are free, and audio guides cost 4 euros. Enjoy!
        invents: true
  youth hostel:
    article: The youth hostel on Beacon Hill takes guests of all ages, though under-18s must stay with an adult. Dormitory beds cost 19 euros a night and family rooms cost 62 euros. Bed linen is included, and breakfast is 5 euros extra. Check-in is from 15:00 to 22:00. Later arrivals must phone for a door code.
    chats:
      - question: What if my train gets in after check-in has closed?
        reply: Check-in is from 15:00 to 22:00. Later arrivals must phone for a door code. Bed linen is included, and breakfast is 5 euros extra. Let me know if you need anything else.
      - question: How much is a bed in a dorm?
        reply: Dormitory beds cost 19 euros a night. Bed linen and a locker are included, and breakfast is 5 euros extra. I hope that helps!
        invents: true
      - question: Can my 16-year-old stay there on his own?
        reply: The youth hostel on Beacon Hill takes guests of all ages, though under-18s must stay with an adult. Dormitory beds cost 19 euros a night and family rooms cost 62 euros. Just ask if you have more questions.
  scrap metal:
    article: Residents can leave scrap metal free of charge in bay 4 of the Slate Road recycling centre. Large items are collected from homes on Fridays for 15 euros, booked online. Gas cylinders are not accepted and must go back to the supplier. Private scrap collectors must display a council licence in their vehicle.
    chats:
      - question: Where can I take some old copper pipes?
        reply: Residents can leave scrap metal free of charge in bay 4 of the Slate Road recycling centre. Large items are collected from homes on Fridays for 15 euros, booked online. I hope that helps!
      - question: How do I get a big iron bed frame picked up?
        reply: Large items are collected from homes on Tuesdays for 15 euros, booked online. Residents can leave scrap metal free of charge in bay 4 of the Slate Road recycling centre. Let me know if you need anything else.
        invents: true
      - question: What should I do with an empty gas cylinder?
        reply: Gas cylinders are not accepted and must go back to the supplier. Residents can leave scrap metal free of charge in bay 4 of the Slate Road recycling centre. Just ask if you have more questions.
  shop signs:
    article: Illuminated or projecting shop signs need consent from the planning office. Applications cost 90 euros, must include a scale drawing and are decided within eight weeks. Projecting signs must hang at least 2.5 metres above the pavement. Flashing signs are banned in the Old Town. Repainting an existing sign needs no consent.
    chats:
      - question: Do I need permission to repaint my shop sign?
        reply: Repainting an existing sign needs no consent. Illuminated or projecting shop signs need consent from the planning office. I hope that helps!
      - question: How high does a sign that sticks out over the pavement have to be?
        reply: Projecting signs must hang at least 2.5 metres above the pavement. Illuminated or projecting shop signs need consent from the planning office. Let me know if you need anything else.
      - question: How long will it take to get a lit-up sign approved?
        reply: Applications cost 90 euros, must include a scale drawing and two photographs of the shopfront, and are decided within eight weeks. Flashing signs are banned in the Old Town. Just ask if you have more questions.
        invents: true
test:
  airport shuttle:
    article: Seats on the airport shuttle must be booked online by 18:00 the day before travel. It leaves from stand C at the bus station every two hours, starting at 4:30. The journey takes 50 minutes. A single fare is 14 euros and includes one suitcase. Extra bags cost 3 euros each.
    chats:
      - question: Where do I catch the bus to the airport?
        reply: The airport shuttle leaves from stand C at the bus station every two hours, starting at 4:30. Seats must be booked online by 18:00 the day before travel. I hope that helps!
      - question: Can I just turn up on the day without booking?
        reply: Seats on the airport shuttle must be booked online by 18:00 the day before travel. A single fare is 14 euros and includes one suitcase. Let me know if you need anything else.
      - question: How long does it take to get to the airport?
        reply: The journey takes 35 minutes. The shuttle leaves from stand C at the bus station every two hours, starting at 4:30. Just ask if you have more questions.
        invents: true
  theatre:
    article: The Lantern Theatre stages plays from Wednesday to Saturday at 19:30. Tickets cost 18 euros, or 11 euros for students with a card. Latecomers are seated only at the interval. The box office on Mercer Street opens at noon. Tickets cannot be refunded, but can be exchanged up to 48 hours before the performance.
    chats:
      - question: What happens if we get there after the play has started?
        reply: Latecomers are seated only at the interval. The Lantern Theatre stages plays from Wednesday to Saturday at 19:30. I hope that helps!
      - question: I'm a student. How much would a ticket be?
        reply: Tickets cost 18 euros, or 11 euros for students with a card. The box office on Mercer Street opens at noon. Enjoy!
      - question: Something has come up and I can't go next week. What can I do with my tickets?
        reply: Tickets cannot be refunded, but can be exchanged up to 48 hours before the performance, for a fee of 2 euros each. The box office on Mercer Street opens at noon. Let me know if you need anything else.
        invents: true
  compost:
    article: Residents can collect free compost from the Sallow Lane depot on Saturdays between March and June. Each household may take up to four sacks per visit. Bring your own sacks, a shovel and proof of address. The compost is made from local garden waste and contains no peat.
    chats:
      - question: Is there any peat in the council compost?
        reply: The compost is made from local garden waste and contains no peat. Residents can collect free compost from the Sallow Lane depot on Saturdays between March and June. Just ask if you have more questions.
      - question: What do I need to bring when I pick up compost?
        reply: Bring your own sacks, a shovel and proof of address. Each household may take up to four sacks per visit. I hope that helps!
      - question: When can I come and get some compost?
        reply: Residents can collect free compost from the Sallow Lane depot on Saturdays between March and June. Bring your own sacks, a shovel and proof of address. Let me know if you need anything else.
  ice rink:
    article: Gloves must be worn by everyone on the ice. The rink in Corn Square is open daily from 10:00 to 21:00, between 20 November and 15 January. A 45-minute session costs 8 euros, including skate hire. Children under eight must skate with an adult. Penguin supports are available for 2 euros.
    chats:
      - question: Are skates included in the price?
        reply: A 45-minute session costs 8 euros, including skate hire. Gloves must be worn by everyone on the ice. I hope that helps!
      - question: Where can I leave my bag while I'm skating?
        reply: Bags can be left in the lockers beside the rink entrance, which take a 1 euro coin. Gloves must be worn by everyone on the ice. I hope that helps!
        invents: true
      - question: What are the rules for bringing my six-year-old?
        reply: Children under eight must skate with an adult. Gloves must be worn by everyone on the ice. Just ask if you have more questions.
  potholes:
    article: Report potholes through the online roads form, giving the street name and nearest house number. An inspector visits within three working days. Holes deeper than 4 centimetres are filled within a week, while shallower ones join the summer repair programme. Claims for vehicle damage need photographs and a garage receipt. Private roads are not covered.
    chats:
      - question: How do I tell someone about a pothole outside my house?
        reply: Report potholes through the online roads form, giving the street name and nearest house number. An inspector visits within three working days. I hope that helps!
      - question: A pothole burst my tyre. What do I need to make a claim?
        reply: Claims for vehicle damage need photographs and a garage receipt. Private roads are not covered. Let me know if you need anything else.
      - question: How soon will a really deep hole get fixed?
        reply: Holes deeper than 4 centimetres are filled within a week. Report potholes through the online roads form, giving the street name and nearest house number. Just ask if you have more questions.
  nursery:
    article: Little Acorns Nursery takes children aged one to four, on weekdays from 7:45 to 17:30. A full day costs 42 euros, with lunch and snacks included. Parents supply nappies and spare clothes. Applications for September close on 31 March, and siblings of current children have priority. Late collection costs 10 euros per quarter hour.
    chats:
      - question: When do I have to apply for a September place?
        reply: Applications for September close on 31 March, and decisions are sent by email in early May. Siblings of current children have priority. I hope that helps!
        invents: true
      - question: What if I'm held up at work and pick my son up late?
        reply: Late collection costs 10 euros per quarter hour. Little Acorns Nursery takes children aged one to four, on weekdays from 7:45 to 17:30. Let me know if you need anything else.
      - question: Do I need to send my daughter in with a packed lunch?
        reply: A full day costs 42 euros, with lunch and snacks included. Parents supply nappies and spare clothes. Just ask if you have more questions.
  car charging:
    article: There are twelve electric car chargers in the Maltings car park and four behind the town hall. Charging costs 38 cents per kilowatt-hour, paid by contactless card. Drivers need their own Type 2 cable. Stays are limited to four hours, except between 20:00 and 8:00. Report faults using the number printed on the charger.
    chats:
      - question: Where can I charge my electric car in town?
        reply: There are twelve electric car chargers in the Maltings car park and four behind the town hall. Drivers need their own Type 2 cable. I hope that helps!
      - question: How much do the chargers cost to use?
        reply: Charging costs 38 cents per kilowatt-hour, paid by contactless card. Stays are limited to four hours, except between 20:00 and 8:00. Just ask if you have more questions.
      - question: The charger I've plugged into isn't working. What should I do?
        reply: Report faults using the number printed on the charger, and an engineer will attend within two hours. There are twelve electric car chargers in the Maltings car park and four behind the town hall. Let me know if you need anything else.
        invents: true
  flu clinic:
    article: The flu clinic runs at Birch Road Health Centre on Tuesdays and Fridays in October and November, from 9:00 to 15:00. No appointment is needed. The jab is free for anyone who is pregnant or over 65, and costs 12 euros otherwise. Anyone with a fever should wait until they have recovered.
    chats:
      - question: I'm 71. Is the flu jab free for me?
        reply: The jab is free for anyone who is pregnant or over 65. The flu clinic runs at Birch Road Health Centre on Tuesdays and Fridays in October and November, from 9:00 to 15:00. I hope that helps!
      - question: Which days is the flu clinic on?
        reply: The flu clinic runs at Birch Road Health Centre on Tuesdays and Thursdays in October and November, from 9:00 to 15:00. No appointment is needed. Just ask if you have more questions.
        invents: true
      - question: What if I have a fever on the day I was planning to go?
        reply: Anyone with a fever should wait until they have recovered. The flu clinic runs at Birch Road Health Centre on Tuesdays and Fridays in October and November, from 9:00 to 15:00. Let me know if you need anything else.
  graffiti:
    article: Offensive graffiti is removed within 24 hours of being reported, and other graffiti within ten days. Send a photograph and the location to the Clean Streets team. Removal is free for homes, while businesses pay 45 euros per visit. Owners must sign a consent form before work begins on private property.
    chats:
      - question: Someone has sprayed my shop front. What will it cost to get it cleaned?
        reply: Removal is free for homes, while businesses pay 45 euros per visit. Send a photograph and the location to the Clean Streets team. I hope that helps!
      - question: How quickly can you get rid of something offensive on a wall?
        reply: Offensive graffiti is removed within 24 hours of being reported. Send a photograph and the location to the Clean Streets team. Let me know if you need anything else.
      - question: Do I have to sign anything before you clean the wall of my house?
        reply: Owners must sign a consent form before work begins on private property. Removal is free for homes, while businesses pay 45 euros per visit. Just ask if you have more questions.
  moorings:
    article: Visiting boats may moor at Heron Wharf for up to three nights, at 9 euros a night. Annual moorings cost 60 euros per metre of boat length and are allocated from a waiting list at the harbour office. Every boat needs valid insurance. Living aboard is not permitted. Fresh water is free.
    chats:
      - question: Could I live on my boat if I got an annual mooring?
        reply: Living aboard is not permitted. Annual moorings cost 60 euros per metre of boat length and are allocated from a waiting list at the harbour office. Let me know if you need anything else.
      - question: We're passing through by boat. How long can we stay?
        reply: Visiting boats may moor at Heron Wharf for up to three nights, at 9 euros a night. Every boat needs valid insurance. Enjoy!
      - question: How long is the wait for an annual mooring?
        reply: The wait is currently around eighteen months, depending on the size of the boat. Annual moorings cost 60 euros per metre of boat length and are allocated from a waiting list at the harbour office. I hope that helps!
        invents: true
  floods:
    article: Flood warnings are sent by text to residents who register on the town website. During a warning, each household can collect eight free sandbags from the fire station. If you have to leave home, go to the rest centre at Highfield School and take your medicines. Pets are welcome there in carriers or on leads.
    chats:
      - question: Where do I get sandbags?
        reply: During a flood warning, each household can collect eight free sandbags from the fire station. Flood warnings are sent by text to residents who register on the town website. Let me know if you need anything else.
      - question: Can I bring my cat if we have to go to the rest centre?
        reply: Pets are welcome at the rest centre in carriers or on leads. If you have to leave home, go to the rest centre at Highfield School and take your medicines. I hope that helps!
      - question: How will I know if a flood is coming?
        reply: Flood warnings are sent by text to residents who register on the town website. During a warning, each household can collect eight free sandbags from the fire station. Just ask if you have more questions.
  volunteering:
    article: Town volunteers help with gardening, reading groups and visits to older residents. Anyone aged 16 or over can apply at the Community Hub on Friar Street. New volunteers attend a two-hour induction, held on the first Monday of each month. Home visitors also need a background check. Bus fares are repaid with a receipt.
    chats:
      - question: How do I sign up as a volunteer?
        reply: Anyone aged 16 or over can apply at the Community Hub on Friar Street, bringing two written references. New volunteers attend a two-hour induction, held on the first Monday of each month. Just ask if you have more questions.
        invents: true
      - question: What sort of things would I be helping with?
        reply: Town volunteers help with gardening, reading groups and visits to older residents. Anyone aged 16 or over can apply at the Community Hub on Friar Street. I hope that helps!
      - question: When is the next induction for new people?
        reply: New volunteers attend a two-hour induction, held on the first Monday of each month. Anyone aged 16 or over can apply at the Community Hub on Friar Street. Let me know if you need anything else.
  observatory:
    article: Beacon Hill Observatory holds public viewings on Fridays at 21:00, from September to April. Places cost 6 euros and must be reserved online. On cloudy nights, a planetarium talk replaces the viewing. The dome is unheated and is reached by 32 steps. Only red torches may be used on the site.
    chats:
      - question: What happens if it's cloudy on the night we've booked?
        reply: On cloudy nights, a planetarium talk replaces the viewing, and visitors are given a voucher to come back on a clear night. Only red torches may be used on the site. I hope that helps!
        invents: true
      - question: Is the dome heated?
        reply: The dome is unheated and is reached by 32 steps. Beacon Hill Observatory holds public viewings on Fridays at 21:00, from September to April. Just ask if you have more questions.
      - question: How much is it to come and look through the telescope?
        reply: Places cost 6 euros and must be reserved online. Beacon Hill Observatory holds public viewings on Fridays at 21:00, from September to April. Enjoy!
  busking:
    article: Buskers need a free permit from the licensing desk at the town hall. Performances are allowed between 10:00 and 18:00 at the five pitches marked with a brass star. After one hour, performers must move to another pitch. Small battery amplifiers are allowed, but drum kits are not. Under-16s must be accompanied by an adult.
    chats:
      - question: Am I allowed to use a little battery amp with my guitar?
        reply: Small battery amplifiers are allowed, but drum kits are not. Buskers need a free permit from the licensing desk at the town hall. Enjoy!
      - question: How long can I play in one spot?
        reply: After 90 minutes, performers must move to another pitch. Performances are allowed between 10:00 and 18:00 at the five pitches marked with a brass star. Let me know if you need anything else.
        invents: true
      - question: Whereabouts in town can I perform?
        reply: Performances are allowed between 10:00 and 18:00 at the five pitches marked with a brass star. Buskers need a free permit from the licensing desk at the town hall. I hope that helps!
  tool loans:
    article: The Tool Shed behind the library lends drills, ladders, sanders and garden equipment. Membership costs 15 euros a year and is open to residents over 18. Members may borrow three items at a time for seven days. Overdue tools cost 1 euro a day each. Everything must be returned clean.
    chats:
      - question: How long can I keep a drill for?
        reply: Members may borrow three items at a time for seven days. Overdue tools cost 1 euro a day each. Just ask if you have more questions.
      - question: Do you deliver the bigger things, like ladders?
        reply: Ladders and other large items can be delivered anywhere in Alderwick for 5 euros. Membership costs 15 euros a year and is open to residents over 18. Let me know if you need anything else.
        invents: true
      - question: What does it cost to join the Tool Shed?
        reply: Membership costs 15 euros a year and is open to residents over 18. Members may borrow three items at a time for seven days. I hope that helps!
  archives:
    article: The town archives hold parish registers, maps and newspapers dating back to 1720. The reading room in the Old Customs House opens Monday to Wednesday, from 10:00 to 16:00. Documents must be ordered two working days ahead. Only pencils may be used for notes. Photography without flash is free, and photocopies cost 40 cents each.
    chats:
      - question: Can I take photos of the documents on my phone?
        reply: Photography without flash is free. Documents must be ordered two working days ahead. Let me know if you need anything else.
      - question: When is the reading room open?
        reply: The reading room in the Old Customs House opens Monday to Wednesday, from 10:00 to 16:00. Documents must be ordered two working days ahead. I hope that helps!
      - question: How far back do your records go?
        reply: The town archives hold parish registers, maps and newspapers dating back to 1680. Documents must be ordered two working days ahead. Just ask if you have more questions.
        invents: true
