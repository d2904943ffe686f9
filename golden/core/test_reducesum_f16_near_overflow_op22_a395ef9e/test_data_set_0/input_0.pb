	
BxJl,nçnûí¬mZoKl¯m»l¤o®maî'mğŠoâì‚mjloíÍnÒoWm–mÈmìŠopWïo„îoÂl­oÀnsmÁm„nrï+ïNm¢o¿ncnyîçmën:mMï†mì¥ndî—lcnÚo