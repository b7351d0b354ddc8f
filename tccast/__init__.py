"""Which forecasting model should I use on this series?"""
