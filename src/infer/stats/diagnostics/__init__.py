"""What a review asks for: pulls, impacts, yields, goodness of fit, and a report of them all."""
