"""An agent with one tool. Run it, and ask what the weather is in Oslo."""

from antiphon import Agent

agent = Agent("You are a weather line. Answer in one short sentence.", greeting="Weather line. Ask away.")


@agent.tool
def get_weather(city: str) -> str:
    """Get the current weather in a city."""
    return f"It is 17 degrees and sunny in {city}."  # ask your weather service here


if __name__ == "__main__":
    agent.run()
