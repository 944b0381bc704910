# Model-written kinds of things, and ways to state and ask their facts. {e} is the thing, and {v} the value.
# A fact is: its key in JSON, its label in a table, its kind of value, its questions, its statements.
# A feature is: its key, its label, its questions, the statements that it holds, and those that it does not.
- things: "the # tier|the # package|# membership"
  facts:
    - [monthly_fee, Monthly fee, money, "What do I pay for {e}?|How expensive is {e}?", "{e} is billed at {v} a month|the monthly fee for {e} is {v}|you pay {v} each month for {e}|{e} will set you back {v} monthly", "cheaper than|more expensive than"]
    - [max_projects, Projects, count, "How many projects fit in {e}?|What is the project cap on {e}?", "{e} is limited to {v} projects|you can create up to {v} projects on {e}|{e} caps projects at {v}", "more limited in projects than|roomier in projects than"]
    - [trial_length, Trial, period, "How long can I try {e}?|What is the trial period of {e}?", "the trial of {e} lasts {v}|you can try {e} for {v}|{e} starts with a trial of {v}"]
    - [disk_quota, Disk space, bytes, "How much space comes with {e}?", "{e} gives you {v} of disk space|the disk quota of {e} is {v}|with {e} you can store {v}"]
    - [annual_discount, Annual discount, percent, "What do I save on {e} by paying yearly?", "paying yearly for {e} saves {v}|{e} is {v} cheaper when billed annually|there is an annual discount of {v} on {e}"]
  features:
    - [api_access, API access, "Can I use the API on {e}?|Does {e} have API access?", "{e} comes with API access|you can call the API on {e}|the API is open to those on {e}", "{e} has no API access|you can't call the API on {e}|the API is off limits on {e}"]
    - [phone_support, Phone support, "Is there phone support with {e}?", "{e} includes phone support|on {e} you can ring us for help", "{e} lacks phone support|phone support isn't offered with {e}"]
    - [auto_renews, Automatic renewal, "Does {e} renew by itself?", "{e} renews automatically|you needn't do anything to renew {e}", "{e} does not renew automatically|you have to renew {e} by hand"]
    - [shows_ads, Adverts, "Will I see adverts on {e}?", "{e} shows adverts|you will see ads with {e}", "{e} is ad-free|we never show adverts on {e}"]
- things: "Hotel #|the # Lodge|# House"
  facts:
    - [nightly_rate, Per night, money, "What is a night at {e}?|How much are rooms at {e}?", "a night at {e} costs {v}|rooms at {e} go for {v} a night|{e} charges {v} per night", "cheaper than|pricier than"]
    - [arrival_from, Arrival from, time, "When can I arrive at {e}?", "guests may arrive at {e} from {v}|{e} has rooms ready at {v}|the earliest arrival at {e} is {v}"]
    - [town, Town, place, "Where is {e}?|Which town is {e} in?", "{e} is in {v}|you will find {e} in {v}|{e} is located in {v}"]
    - [room_count, Rooms, count, "How many rooms has {e} got?", "{e} has {v} rooms|there are {v} rooms at {e}", "smaller than|bigger than"]
    - [station_distance, To the station, distance, "How far is {e} from the station?", "{e} is {v} from the station|the station lies {v} away from {e}", "closer to the station than|further from the station than"]
    - [phone, Phone, phone, "What number do I ring for {e}?", "you can ring {e} on {v}|the phone number of {e} is {v}|call {v} to speak to {e}"]
  features:
    - [free_parking, Free parking, "Is parking free at {e}?", "parking at {e} is free|you pay nothing to park at {e}|{e} offers complimentary parking", "parking at {e} costs extra|{e} charges for parking|there is no free parking at {e}"]
    - [smoking_permitted, Smoking, "May I smoke at {e}?", "smoking is permitted at {e}|you may smoke at {e}", "{e} is non-smoking|smoking is forbidden at {e}|you may not smoke at {e}"]
    - [has_gym, Gym, "Is there a gym at {e}?", "{e} has a gym|guests of {e} can work out on site", "{e} has no gym|there isn't a fitness room at {e}"]
    - [step_free, Wheelchair access, "Is {e} accessible by wheelchair?", "{e} is wheelchair accessible|wheelchair users can get around {e}", "{e} is not wheelchair accessible|{e} is inaccessible to wheelchairs"]
- things: "order @|parcel @|shipment @"
  facts:
    - [state, State, "packed|in transit|held at customs|returned to sender|lost|awaiting pickup|delayed", "What is happening with {e}?|Any news on {e}?", "{e} is {v}|{e} is currently {v}|our records show {e} as {v}"]
    - [eta, Expected, date, "When will {e} get here?", "{e} should arrive on {v}|{e} is due on {v}|expect {e} on {v}"]
    - [total, Total, money, "What did {e} come to?", "{e} came to {v}|the total for {e} is {v}|you were charged {v} for {e}"]
    - [total_cents, Total, cents, "What was the bill for {e}?", "the bill for {e} is {v}|{e} adds up to {v}"]
    - [courier, Courier, name, "Who is carrying {e}?", "{e} is being carried by {v}|{v} is the courier for {e}"]
    - [contents, Contents, "a blender|two pillows|a rucksack|a monitor|running shoes|a drill|a teapot", "What is in {e}?", "{e} contains {v}|inside {e} you'll find {v}"]
    - [tracking_url, Tracking, link, "Where can I follow {e}?", "you can follow {e} at {v}|tracking for {e} is at {v}"]
  features:
    - [insured, Insurance, "Is {e} insured?", "{e} is insured|insurance covers {e}", "{e} is uninsured|{e} has no insurance"]
    - [dispatched, Dispatched, "Has {e} been sent?", "{e} has been dispatched|we have sent {e} out", "{e} hasn't been dispatched yet|we have not sent {e} out"]
    - [signature_required, Signature, "Must I sign for {e}?", "you must sign for {e}|{e} needs a signature", "you don't have to sign for {e}|no signature is needed for {e}"]
    - [reimbursed, Money back, "Did I get my money back for {e}?", "{e} was reimbursed|you got your money back for {e}", "{e} has not been reimbursed|no money was paid back for {e}"]
- things: "the # bike|the # speaker|the # vacuum|the # camera|the # stroller"
  facts:
    - [list_price, Price, money, "What does {e} sell for?", "{e} sells for {v}|{e} is priced at {v}|you can buy {e} for {v}", "cheaper than|dearer than"]
    - [mass, Weight, weight, "How heavy is {e}?", "{e} weighs {v}|the weight of {e} is {v}|{e} comes in at {v}", "less heavy than|heavier than"]
    - [colour, Colour, "black|white|navy|olive green|red|silver|yellow", "What colour is {e}?", "{e} comes in {v}|the colour of {e} is {v}"]
    - [guarantee, Guarantee, period, "How long is {e} guaranteed?", "{e} is guaranteed for {v}|{e} has a guarantee of {v}"]
    - [released, Released, year, "When did {e} come out?", "{e} came out in {v}|{e} was launched in {v}", "older than|newer than"]
    - [lowest_temperature, Works down to, temperature, "How cold can {e} get?", "{e} works down to {v}|don't use {e} below {v}"]
  features:
    - [available, Availability, "Can I buy {e} now?|Is {e} available?", "{e} is available|we have {e} ready to ship", "{e} is sold out|{e} is unavailable at the moment"]
    - [waterproof, Waterproofing, "Is {e} waterproof?", "{e} is waterproof|rain won't harm {e}", "{e} is not waterproof|{e} must be kept dry"]
    - [foldable, Folding, "Does {e} fold?", "{e} folds up|you can fold {e}", "{e} doesn't fold|{e} cannot be folded"]
    - [discontinued, Discontinued, "Has {e} been discontinued?", "{e} has been discontinued|{e} is no longer made", "{e} has not been discontinued|{e} is still being made"]
- things: "%|Dr. %|Professor %"
  facts:
    - [birthplace, Born in, place, "Where was {e} born?", "{e} was born in {v}|{e} is a native of {v}|the birthplace of {e} is {v}"]
    - [residence, Home, place, "Where is {e} based?", "{e} now resides in {v}|{e} has a home in {v}|{e} is based in {v}"]
    - [birth_year, Year of birth, year, "In which year was {e} born?", "{e} was born in {v}|the year of birth of {e} is {v}", "older than|younger than"]
    - [occupation, Occupation, "a surgeon|an architect|a novelist|a judge|a botanist|a cellist|an engineer", "What does {e} do?", "{e} works as {v}|{e} is {v}|by trade {e} is {v}"]
    - [employer, Employer, name, "Who employs {e}?", "{e} works for {v}|{v} employs {e}|{e} is on the staff of {v}"]
    - [mentor, Mentor, person, "Who taught {e}?", "{e} was taught by {v}|{v} taught {e}|{e} studied under {v}"]
    - [email, Email, email, "How do I write to {e}?", "you can write to {e} at {v}|the address of {e} is {v}"]
  features:
    - [retired, Retired, "Is {e} retired?", "{e} has retired|{e} no longer works", "{e} has not retired|{e} is still working"]
    - [married, Married, "Is {e} married?", "{e} is married|{e} has a spouse", "{e} is unmarried|{e} never married"]
- things: "flight @|train @|the # ferry"
  facts:
    - [departs, Departs, time, "When does {e} leave?", "{e} leaves at {v}|{e} departs at {v}|departure of {e} is set for {v}"]
    - [arrives, Arrives, time, "When does {e} get in?", "{e} gets in at {v}|{e} arrives at {v}"]
    - [destination, To, place, "Where does {e} go?", "{e} goes to {v}|{e} is bound for {v}"]
    - [travel_date, Date, date, "On which day is {e}?", "{e} runs on {v}|{e} is scheduled for {v}"]
    - [fare, Fare, money, "What is the fare on {e}?", "the fare on {e} is {v}|a seat on {e} costs {v}", "cheaper than|costlier than"]
    - [bag_allowance, Baggage, weight, "How much may I carry on {e}?", "you may take at most {v} on {e}|baggage on {e} must not exceed {v}|{e} allows up to {v} of luggage"]
  features:
    - [on_time, On time, "Is {e} on time?", "{e} is on time|{e} is running to schedule", "{e} is not on time|{e} is behind schedule"]
    - [changeable, Changes, "Can I change my ticket for {e}?", "tickets for {e} can be changed|you may rebook {e}", "tickets for {e} are non-changeable|you can't rebook {e}"]
    - [meal_served, Meals, "Is food served on {e}?", "a meal is served on {e}|you get something to eat on {e}", "no meal is served on {e}|{e} has no catering"]
    - [wifi, Wi-Fi, "Is there Wi-Fi on {e}?", "{e} has Wi-Fi|you can get online on {e}", "there's no Wi-Fi on {e}|{e} is without Wi-Fi"]
- things: "#ol|#amine|# syrup"
  facts:
    - [dose, Dose, dose, "How much {e} do I take?", "the usual dose of {e} is {v}|take {v} of {e}|adults are given {v} of {e}"]
    - [course, Course, period, "For how long is {e} taken?", "{e} is taken for {v}|a course of {e} lasts {v}"]
    - [treats, Treats, "migraine|asthma|eczema|insomnia|gout|hay fever", "What is {e} for?", "{e} treats {v}|{e} is prescribed for {v}|doctors use {e} against {v}"]
    - [side_effect, Side effect, "nausea|dizziness|a dry mouth|a rash|headaches", "What can {e} cause?", "{e} can cause {v}|some people get {v} from {e}"]
    - [keep_at, Storage, temperature, "How is {e} kept?", "keep {e} at {v}|{e} should be kept at {v}"]
    - [response_rate, Helped, percent, "How often does {e} work?", "{e} helped {v} of volunteers|{v} of those given {e} improved", "less effective than|more effective than"]
  features:
    - [prescription_only, Prescription, "Do I need a prescription for {e}?", "{e} needs a prescription|only a doctor can give you {e}", "{e} is sold over the counter|you need no prescription for {e}"]
    - [safe_in_pregnancy, Use in pregnancy, "Is {e} safe in pregnancy?", "{e} is safe in pregnancy|pregnant women may take {e}", "{e} is unsafe in pregnancy|pregnant women should avoid {e}"]
- things: "the # account|the # card|the # loan"
  facts:
    - [apr, Rate, percent, "What rate applies to {e}?", "{e} carries a rate of {v}|interest on {e} runs at {v}", "lower in interest than|higher in interest than"]
    - [minimum_balance, Minimum, money, "What is the minimum for {e}?", "{e} requires at least {v}|you need {v} or more for {e}|the minimum for {e} is {v}"]
    - [ceiling, Limit, money, "What is the limit on {e}?", "{e} is capped at {v}|you can't go above {v} on {e}|the limit on {e} is {v}"]
    - [payout_time, Payout time, period, "How soon does {e} pay out?", "{e} pays out within {v}|money from {e} reaches you in {v}"]
    - [min_age, Minimum age, count, "How old must I be for {e}?", "you have to be {v} or older for {e}|{e} is closed to anyone under {v}"]
    - [terms_url, Terms, link, "Where are the terms of {e}?", "the terms of {e} are at {v}|read about {e} at {v}"]
  features:
    - [has_overdraft, Overdraft, "Does {e} have an overdraft?", "{e} has an overdraft|you can go overdrawn on {e}", "{e} has no overdraft|you can never go overdrawn on {e}"]
    - [exit_penalty, Exit penalty, "Is there a penalty for closing {e}?", "closing {e} incurs a penalty|we charge you for closing {e}", "closing {e} costs nothing|there is no penalty for closing {e}"]
    - [frozen, Frozen, "Is {e} frozen?", "{e} is frozen|we have blocked {e}", "{e} is not frozen|{e} hasn't been blocked"]
    - [usable_abroad, Use abroad, "Does {e} work abroad?", "{e} works abroad|you can use {e} in other countries", "{e} only works at home|you can't use {e} in other countries"]
- things: "the # Museum|the # Library|the # Clinic|the # branch"
  facts:
    - [opens, Opens, time, "When does {e} open?", "{e} opens at {v}|doors at {e} open at {v}"]
    - [shuts, Shuts, time, "Until when is {e} open?", "{e} shuts at {v}|{e} stays open until {v}"]
    - [closed_on, Closed on, "Mondays|Tuesdays|Wednesdays|Thursdays|Fridays|Saturdays|Sundays", "Which day is {e} closed?", "{e} is closed on {v}|you can't visit {e} on {v}"]
    - [founded, Founded, year, "When was {e} founded?", "{e} was founded in {v}|{e} dates from {v}", "older than|more recent than"]
    - [director, Director, person, "Who runs {e}?", "{e} is run by {v}|{v} heads {e}"]
    - [budget, Budget, millions, "What is the budget of {e}?", "{e} has a budget of {v}|{e} spends {v} a year"]
    - [contact, Contact, email, "How do I contact {e}?", "email {e} at {v}|{e} answers mail sent to {v}"]
  features:
    - [booking_needed, Booking, "Must I book for {e}?", "you must book ahead for {e}|{e} takes visitors by reservation only", "you can just walk in at {e}|booking is not required at {e}"]
    - [takes_cash, Cash payment, "Does {e} take cash?", "{e} takes cash|you can pay in cash at {e}", "{e} is cashless|{e} doesn't accept cash"]
    - [photography, Photography, "May I take photos at {e}?", "photography is allowed at {e}|you're welcome to take photos at {e}", "photography is banned at {e}|taking photos at {e} is not allowed"]
    - [has_cafe, Café, "Has {e} got a café?", "{e} has a café|you can get a coffee at {e}", "{e} has no café|there isn't a café at {e}"]
- things: "the # server|cluster @|the # database"
  facts:
    - [region, Region, place, "Where is {e} hosted?", "{e} is hosted in {v}|{e} runs in {v}"]
    - [memory, Memory, bytes, "How much memory has {e}?", "{e} has {v} of memory|{v} of RAM is fitted to {e}"]
    - [version, Version, version, "Which version is {e} on?", "{e} is on version {v}|{e} runs version {v}"]
    - [uptime_percent, Uptime, percent, "What is the uptime of {e}?", "{e} was up {v} of the time|uptime for {e} stands at {v}"]
    - [last_backup, Last backup, date, "When was {e} backed up?", "{e} was last backed up on {v}|the latest backup of {e} is from {v}"]
    - [log_retention, Logs kept, period, "How long does {e} keep logs?", "{e} keeps logs for {v}|logs on {e} are deleted after {v}"]
  features:
    - [encrypted, Encryption, "Is {e} encrypted?", "{e} is encrypted|we always encrypt {e}", "{e} is unencrypted|we do not encrypt {e}"]
    - [healthy, Health, "Is {e} healthy?", "{e} is healthy|all is well with {e}", "{e} is unhealthy|something is wrong with {e}"]
    - [public, Public access, "Can anyone reach {e}?", "{e} is public|anyone can reach {e}", "{e} is private|outsiders can't reach {e}"]
    - [tracks_users, Tracking, "Does {e} track me?", "{e} tracks its users|we record what you do on {e}", "{e} does not track its users|we never record what you do on {e}"]
- things: "the # workshop|the # course|the # conference"
  facts:
    - [starts_on, Starts, date, "When does {e} begin?", "{e} begins on {v}|the first day of {e} is {v}"]
    - [deadline, Sign up by, date, "By when must I sign up for {e}?", "sign up for {e} by {v}|registration for {e} ends on {v}"]
    - [host, Host, person, "Who leads {e}?", "{e} is led by {v}|{v} leads {e}"]
    - [places, Places, count, "How many can attend {e}?", "{e} has room for {v} people|at most {v} people can attend {e}", "smaller than|larger than"]
    - [tuition, Fee, money, "What is the fee for {e}?", "the fee for {e} is {v}|attending {e} costs {v}", "more affordable than|more expensive than"]
    - [venue_city, City, place, "Where is {e} held?", "{e} is held in {v}|{e} takes place in {v}"]
  features:
    - [recorded, Recordings, "Is {e} recorded?", "{e} is recorded|you can watch {e} afterwards", "{e} is not recorded|there will be no recording of {e}"]
    - [certificate, Certificate, "Do I get a certificate for {e}?", "{e} ends with a certificate|you get a certificate for {e}", "{e} gives no certificate|you won't get a certificate for {e}"]
    - [lunch_provided, Lunch, "Is lunch provided at {e}?", "lunch is provided at {e}|the price of {e} covers lunch", "lunch is not provided at {e}|bring your own lunch to {e}"]
    - [fully_booked, Fully booked, "Is {e} full?", "{e} is fully booked|no places are left on {e}", "{e} is not full yet|there are still places on {e}"]
