"""The words of the starter set. They were written by a model."""

# A bar marks each pause.
HESITATIONS = (
    "I was thinking that we could | go to the park after lunch.",
    "Can you tell me how to get to | the nearest train station?",
    "My brother wants to buy a new | table for his kitchen.",
    "I need to find a good place for | a family dinner on Friday.",
    "The thing that I like most about | this city is the river.",
    "Could you help me write a short | letter to my old teacher?",
    "We are going to visit my mother and | stay there for a week.",
    "I would like to learn more about | the history of music.",
)
STORIES = (
    "Last summer we drove to the coast with the children. | It rained for the first few days. | So we stayed inside"
    " and played games. | Then the sun came out, and we went down to the water.",
    "I started a new job in the city last month. | The people there are very kind. | But the train is always late, |"
    " so I have to leave home much earlier than I would like.",
    "My father has a small garden behind his house. | He works in it every morning. | This year he had so many apples"
    " | that he gave most of them to the school.",
    "We wanted to paint the kitchen on Saturday. | First we had to move the table. | Then we found a hole in the wall,"
    " | and that took the rest of the day.",
    "When I was young, we lived near a farm. | I used to help with the animals. | The work was hard, | but I still"
    " think about those days all the time.",
    "Yesterday I lost my keys on the way home. | I looked for them for an hour. | Then I called my sister, | and she"
    " told me that they were still in the door.",
    "A friend of mine is learning to cook. | Last night she made dinner for us. | The fish was a little dry, | but the"
    " cake was the best that I have ever had.",
    "I have been reading a very long book. | At first I did not like it. | But then the story moved to another country,"
    " | and now I want to read it every night.",
)
QUESTIONS = (
    "What is a good way to learn a new language?",
    "How long does it take to cook rice?",
    "Why is the sky blue?",
    "What should I bring to a birthday party?",
    "Which animal is the largest in the world?",
    "How can I sleep better at night?",
    "Where does coffee come from?",
    "What is the best time to visit Italy?",
)
# These ask for long answers, so that there is something to speak over.
REQUESTS = (
    "Tell me a long story about a dog.",
    "Explain how to make bread, step by step.",
    "Tell me all about the planets.",
    "Describe a perfect day at the beach.",
    "Explain in detail how a car works.",
    "Tell me about the history of London.",
    "Give me a long list of healthy foods.",
    "Tell me everything about the ocean.",
)
INTERRUPTIONS = (
    "Wait, what is the capital of France?",
    "Sorry, how many days are in a week?",
    "Actually, can you name a good movie?",
    "Hold on, what do horses eat?",
    "Wait, how do I make a cup of tea?",
    "Sorry, which country is the largest?",
    "Actually, tell me about football.",
    "Hold on, why is snow white?",
)
BACKCHANNELS = ("Yeah.", "Okay.", "Uh huh.", "Right.", "I see.", "Sure.", "Oh, okay.", "Got it.")
SIDE_TALK = (
    "David, please close the window.",
    "Mary, your dinner is on the table.",
    "Tom, can you answer the door?",
    "Children, turn the music down.",
    "Peter, did you find my keys?",
    "Susan, the car is outside.",
    "Michael, put your coat on.",
    "Kids, it is time for bed.",
)
BACKGROUND = (
    "The next train leaves in ten minutes.",
    "Heavy rain is expected this evening.",
    "The store will be closing soon.",
    "The home team won again last night.",
    "Please keep your bags with you.",
    "Traffic is moving slowly on the bridge.",
    "The doctor will see you now.",
    "Prices went up again this month.",
)
