"""Where models come from, how they are converted, and the runtime that runs them."""
