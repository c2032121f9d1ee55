"""Fitting the spelling corrector's weights, and making up the slips that it is fitted and scored on."""
